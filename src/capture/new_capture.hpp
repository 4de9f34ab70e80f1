#pragma once

#include <cstdint>
#include <string>

#include "base/file.hpp"

namespace eaves::capture {

// Makes a sparse file that only this user can open, or returns no descriptor and sets errno. The
// file is shorter than `length` where that would earn the process a SIGXFSZ.
Descriptor create_capture(const std::string& path, std::uint64_t length);
// The same, in memory and without a name.
Descriptor create_unnamed_capture(std::uint64_t length);

}  // namespace eaves::capture
