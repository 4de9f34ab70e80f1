// The births and deaths of threads and processes.
#pragma once

#include <cstdint>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

// fork, vfork, clone and clone3. A child that shares the address space counts like a thread, until
// it calls exec; any other gets a journal of its own.
std::int64_t sys_clone(Engine& engine, Thread& thread, SystemCall call);

[[noreturn]] void exit_thread(Engine& engine, Thread& thread, int status);
[[noreturn]] void exit_process(Engine& engine, Thread& thread, int status);

}  // namespace eaves::engine
