// Where a module's separate debug file may lie. The engine looks too, so this needs no ELF library.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace eaves {

inline constexpr std::string_view system_debug_folder = "/usr/lib/debug";
inline constexpr const char* debug_path_variable = "EAVES_DEBUG_PATH";

// Those that gdb tries, in its order: by `link` (.gnu_debuglink) beside the module, then by
// `build_id` (in hex) and by `link` beneath each of `folders` and the system's. Either may be
// empty.
std::vector<std::string> debug_places(std::string_view module, std::string_view build_id,
                                      std::string_view link, std::vector<std::string> folders = {});

}  // namespace eaves
