// From a linker's name for code to the programmer's.
#pragma once

#include <string_view>

#include "binary/source.hpp"

namespace eaves::binary {

struct SymbolName {
  std::string_view base;  // without a version and without the suffixes of compiler-made copies
  Piece piece = Piece::whole;
};

SymbolName parse_symbol(std::string_view symbol);

// Demangles C++ names and those of gfortran's module procedures; others stay as they are.
Function function_named(std::string_view base);

}  // namespace eaves::binary
