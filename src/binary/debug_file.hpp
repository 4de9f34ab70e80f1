// The search for a module's separate debug file, on this machine's disks only.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binary/elf_file.hpp"

namespace eaves::binary {

// Looks in the debug_places(), with the folders in EAVES_DEBUG_PATH. A file from another build is
// refused, with a note.
std::optional<ElfFile> find_debug_file(const ElfFile& module, std::vector<std::string>& notes);

}  // namespace eaves::binary
