// Handles the system calls that create and end threads and processes.
#pragma once

#include <cstdint>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Handles fork, vfork, clone and clone3. A child that shares the address space is counted like a
// thread until it calls exec. Any other child gets a journal of its own.
std::int64_t sys_clone(Engine& engine, Thread& thread, SystemCall call);

[[noreturn]] void exit_thread(Engine& engine, Thread& thread, int status);
[[noreturn]] void exit_process(Engine& engine, Thread& thread, int status);

}  // namespace eaves::engine
