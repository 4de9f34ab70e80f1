// The loops of one result as the source has them. A compiler can make several machine loops of one
// source loop: a vector loop and its remainder, or one loop for each place where it was inlined.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "views/partners/places.hpp"

namespace eaves::views {

struct SourceLoop {
  std::vector<CodeId> copies;        // the machine loops, the busiest first
  std::optional<std::size_t> outer;  // the loop around it, in its Instance
  std::uint32_t depth = 0;
  std::uint32_t height = 0;  // of the nest inside it
  SharedKey line = 0;        // that names it
  // The other lines that are known to have run in it: outside its inner loops, and in all.
  std::set<SharedKey> own_lines;
  std::set<SharedKey> all_lines;
  double share = 1;  // that the busiest copy has of the work of this loop of the source
};

// The loops of one function at one place where it was inlined, or where it stands alone.
struct Instance {
  std::vector<SourceLoop> loops;  // an outer loop comes before its inner ones
  double work = 0;
};

// The callers and call sites through which a function was inlined, from the innermost outwards.
using InliningPath = std::vector<SharedKey>;
using Instances = std::map<InliningPath, Instance>;

// The line that names a loop in its own function. A loop in a library's header is shown at the
// user's line that led to it, which all loops of that library call share.
inline Location own_location(const Code& loop) {
  return loop.library_location.file ? loop.library_location : loop.location;
}

// Returns the loop's instructions, or its time in a result without counts. It is never zero.
double work_of(const Model& model, CodeId loop);

// Returns the instances of each function of one side.
eaves::Table<Instances, Code> source_loops(std::size_t side, const Model& model,
                                           const CodePairs& functions, const Places& places);

}  // namespace eaves::views
