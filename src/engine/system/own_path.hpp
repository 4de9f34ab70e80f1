// Makes /proc/self/exe name the program, not the engine.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

bool names_own_executable(const Thread& thread, std::string_view path);

// The result of `call`, if it is one that reads or follows that link.
std::optional<std::int64_t> answer_for_own_path(Engine& engine, Thread& thread, SystemCall call);

}  // namespace eaves::engine
