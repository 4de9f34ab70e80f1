// What a programmer calls a piece of machine code. Views and pointers in these types stay valid for
// as long as the Binary that they came from.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace eaves::binary {

struct Position {
  const std::string* file = nullptr;  // one pointer for each path
  std::uint32_t line = 0;             // 0 where unknown
  std::uint32_t column = 0;
};

struct Function {
  std::string name;        // qualified
  std::string parameters;  // of a C++ function, such as "(int, double) const"
  Position position;
  bool is_compiled = false;       // known not to be written in assembly
  std::string_view private_to;    // a file's name, if other files may have their own of this name
  bool is_known_by_line = false;  // its own file too may have others of this name
  // The other functions that have this very code, mostly because the linker folded them.
  std::vector<std::string> aliases;
};

// What a compiler made of a source function.
enum class Piece : std::uint8_t {
  whole,
  copy,      // specialised for some callers
  cold,      // its unlikely blocks
  part,      // all but a short head, which calls this
  outlined,  // the body of an OpenMP construct in it
};

// One copy of a function's body inside another function.
struct Inlining {
  const Inlining* parent;  // null if that other function is not itself inlined
  const Function* function;
  Position call;
};

struct Place {
  const Inlining* inlining = nullptr;  // the innermost, if any
  Position position;

  // Where the code stands in the function that is not inlined.
  [[nodiscard]] Position outermost_position() const {
    Position outermost = position;
    for (const Inlining* at = inlining; at != nullptr; at = at->parent) outermost = at->call;
    return outermost;
  }
};

}  // namespace eaves::binary
