// The MD5 digests of source files, which a DWARF 5 line table may hold. libdw does not read them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "binary/elf_file.hpp"

namespace eaves::binary {

// For the line table at `offset` in .debug_line: the digest of each file, in hex, by the file's
// index. Empty if the table has none. libdw must have opened `file`, as that unpacks its sections.
std::vector<std::string> file_digests(const ElfFile& file, std::uint64_t offset);

}  // namespace eaves::binary
