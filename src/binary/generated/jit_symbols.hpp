// Turns the names that JIT compilers give their code into those that the programmer wrote.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace eaves::binary {

// Takes the decorations of Numba and Julia off a demangled name.
std::string plain_jit_name(std::string name);

struct ListedName {
  std::string name;
  std::string parameters;
  std::string file;  // may be empty
  std::uint32_t line = 0;
};

// Reads a name in a perf map or a jitdump. The forms of V8 and HotSpot are known.
ListedName parse_listed_name(std::string_view text);

}  // namespace eaves::binary
