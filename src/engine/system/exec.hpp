// execve and execveat: the engine starts afresh on the new program, or lets the kernel run one that
// it cannot.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Stands before a number in place of a program's path: the file is open there, for the engine
// alone.
constexpr std::string_view kept_descriptor_prefix = "/dev/fd/kept/";

std::int64_t sys_exec(Engine& engine, Thread& thread, const SystemCall& call);

}  // namespace eaves::engine
