// A linker replaces a file with a new one. This keeps the old one open, so that a program which is
// rebuilt while it runs can still be named afterwards. The descriptors belong to our whole process,
// and any thread may call these functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "binary/elf_file.hpp"

namespace eaves::binary {

// Keeps the file that is now at `path`, until we exit. Does nothing once half of our descriptors
// are used in this way.
void keep_file(const std::string& path);

// The same, unless that would get in the way of removing the file's folder. NFS and FUSE leave a
// hidden file there for as long as a removed one is open.
void keep_if_removable(const std::string& path);

// The file that was at `path` with this size and time: a kept one, or the one that is still there.
// `path` may be "[vdso]".
std::optional<ElfFile> open_as_mapped(const std::string& path, std::uint64_t size,
                                      std::int64_t modified_ns);

}  // namespace eaves::binary
