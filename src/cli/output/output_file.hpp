// Writes a report, a page or an export to a file, without ever leaving half of one.
#pragma once

#include <cstdio>
#include <functional>
#include <string>

namespace eaves::cli {

// Gives `path` all that `render` writes. If that fails or is interrupted, a file that was there is
// as it was. Symbolic links are followed, and a file keeps its owner, its mode and its hard links.
// A pipe, a device and an open descriptor such as /dev/stdout are simply written to.
// Fails if `path` is named like a part of a result.
void write_output_file(const std::string& path, const std::function<void(std::FILE*)>& render);

}  // namespace eaves::cli
