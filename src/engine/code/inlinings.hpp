// Finds the inlined functions that hold an instruction, from the DWARF in a module's own file.
//
// Only the folding of recursion (tree/folding.hpp) needs this, so the work is lazy: the file is
// opened at the first query, and a compilation unit is read at the first query about its code.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "capture/capture.hpp"
#include "engine/code/elf_image.hpp"

namespace eaves::engine {

class Inlinings {
 public:
  // Identifies a source function within a module, by the offset of its abstract DWARF entry.
  using Function = std::uint64_t;

  explicit Inlinings(capture::Module file) : file_(std::move(file)) {}

  // Leaves out copies of a function that are inlined into itself. Returns nothing if the answer is
  // unknown, as when the debug information is compressed or kept in another file.
  std::optional<std::vector<Function>> at(Address instruction);

 private:
  struct Piece {
    Range code;
    Function function;
  };
  struct Unit {
    std::uint64_t offset;
    std::vector<Range> code;
    std::optional<std::vector<Piece>> pieces;  // once it has been read
  };

  static std::vector<Unit> list_units(const ElfImage& image);
  static std::vector<Piece> read_pieces(const ElfImage& image, const Unit& unit);

  capture::Module file_;
  std::optional<std::vector<Unit>> units_;  // once they have been listed
};

}  // namespace eaves::engine
