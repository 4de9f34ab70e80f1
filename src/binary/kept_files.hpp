// A linker replaces a file with a new one. This keeps the old one open, so that a program which is
// rebuilt while it runs can still be named afterwards. The descriptors belong to our whole process,
// and any thread may call these functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "binary/elf_file.hpp"

namespace eaves::binary {

// Keeps the file that is now at `path`, until we exit. There is a limit on their number.
//
// On NFS and FUSE, a removed file that is still open leaves a hidden one behind, and a script could
// then not remove its folder. So a file there is kept only if it `is_in_use` for all of the run.
void keep_file(const std::string& path, bool is_in_use = false);

// The file that was at `path` with this size and time: a kept one, or the one that is still there.
// `path` may be "[vdso]".
std::optional<ElfFile> open_as_mapped(const std::string& path, std::uint64_t size,
                                      std::int64_t modified_ns);

}  // namespace eaves::binary
