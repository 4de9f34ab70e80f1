// Matches the lines of a function in one result with the lines of its partner in the other.
//
// This is a patience diff: lines that occur once on each side are paired, and the stretches between
// those are then treated in the same way. A result keeps only the text of hot code, so the other
// lines are recognised by the functions that they call and by their distance from paired lines.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "views/partners/sides.hpp"

namespace eaves::views {

struct SourceLine {
  std::uint32_t number = 0;
  std::string text;         // from without_layout(); empty if it is not known
  std::uint64_t calls = 0;  // a hash of the functions that the line calls, or 0
  bool has_loop = false;
};

// What is known of the lines of one function in one file.
struct FunctionSource {
  std::uint32_t first = 0;        // the line of its definition, or 0 if that is in another file
  std::uint32_t last = 0;         // the last line that ran
  std::vector<SourceLine> lines;  // in order
};

// Keeps only the white space that parts two words.
std::string without_layout(std::string_view text);

// Returns the numbers of the matching lines. A line whose partner is in doubt is left out.
std::vector<Both<std::uint32_t>> paired_lines(const Both<FunctionSource>& sources);

}  // namespace eaves::views
