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
[[noreturn]] void die_of(Engine& engine, Thread& thread, int signal);

// Makes the counts of the thread's process final, as the process image is about to end.
void finish_recording(Engine& engine, Thread& thread, capture::Ending ending);
// If it goes on after all.
void resume_recording(Engine& engine, Thread& thread);

}  // namespace eaves::engine
