// The search for a module's separate debug file, on this machine's disks only.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf_file.hpp"

namespace eaves::binary {

inline constexpr std::string_view system_debug_folder = "/usr/lib/debug";

// Looks where gdb does, by build-id and by .gnu_debuglink: beside the module, and beneath the
// folders in EAVES_DEBUG_PATH and the system's. A file from another build is refused, with a note.
std::optional<ElfFile> find_debug_file(const ElfFile& module, std::vector<std::string>& notes);

}  // namespace eaves::binary
