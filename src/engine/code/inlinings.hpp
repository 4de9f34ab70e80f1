// Which inlined functions hold an instruction, according to the DWARF in a module's own file.
//
// Only the folding of recursion asks. The file is opened at the first question, and a compilation
// unit is read at the first question about its code.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "capture/capture.hpp"
#include "engine/code/elf_image.hpp"

namespace eaves::engine {

class Inlinings {
 public:
  // Stands for one source function within a module: the offset of its abstract entry.
  using Function = std::uint64_t;

  explicit Inlinings(capture::Module file) : file_(std::move(file)) {}

  // Copies of a function inlined into itself are left out. None if the file does not tell, as when
  // its debug information is compressed or kept in another file.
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
