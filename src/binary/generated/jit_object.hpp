// The ELF files by which JIT compilers describe their code to debuggers. Such a file is mostly an
// object file whose sections have been given their addresses, but whose relocations are still to
// do.
#pragma once

#include <optional>

#include "binary/elf_file.hpp"

namespace eaves::binary {

// Returns the file with the addresses of its symbols and debug information filled in.
std::optional<ElfFile> open_jit_object(Bytes bytes);

}  // namespace eaves::binary
