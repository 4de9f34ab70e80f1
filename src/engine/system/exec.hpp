// Handles execve and execveat. A new engine is started on the new program, or, if the engine cannot
// run that program, the kernel runs it natively.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

// A path made of this prefix and a number names a descriptor that was kept open for the next
// engine.
constexpr std::string_view kept_descriptor_prefix = "/dev/fd/kept/";

std::int64_t sys_exec(Engine& engine, Thread& thread, const SystemCall& call);

}  // namespace eaves::engine
