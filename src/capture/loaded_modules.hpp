// How the engine tells `eaves` of a module at the time when it is loaded: through a FIFO in the
// folder of the captures, into which it writes the path and a zero byte.
#pragma once

#include <string>
#include <string_view>

namespace eaves::capture {

inline constexpr std::string_view loaded_modules_name = "loaded-modules";

// Never waits. Nothing is said of the system's own modules, which nobody rebuilds.
void announce_module(std::string_view captures, const std::string& path);

}  // namespace eaves::capture
