// The search for a module's debug file: inside the module, and on this machine's disks only.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binary/elf_file.hpp"

namespace eaves::binary {

// Looks in the debug_places(), with the folders in EAVES_DEBUG_PATH. A file from another build is
// refused, with a note.
std::optional<ElfFile> find_debug_file(const ElfFile& module, std::vector<std::string>& notes);

// The ELF file that .gnu_debugdata holds, compressed with xz. Fedora and RHEL put there the symbols
// of a stripped module that its .dynsym lacks.
std::optional<ElfFile> embedded_debug_file(const ElfFile& module);

}  // namespace eaves::binary
