// Turns a linker symbol into the name of the function in the source.
#pragma once

#include <string>
#include <string_view>

#include "binary/source.hpp"

namespace eaves::binary {

struct SymbolName {
  std::string_view base;  // without a version and without the suffixes of compiler-made copies
  Piece piece = Piece::whole;
};

SymbolName parse_symbol(std::string_view symbol);

// gcc gives the frame of a coroutine a type whose name is the coroutine's symbol and then this.
inline constexpr std::string_view coroutine_frame_suffix = ".Frame";

// Demangles the names of C++, Rust and Fortran; others stay as they are.
Function function_named(std::string_view base);
std::string variable_named(std::string_view symbol);

// Whether `base` is a mangled name, which function_named() decodes.
bool is_mangled(std::string_view base);

}  // namespace eaves::binary
