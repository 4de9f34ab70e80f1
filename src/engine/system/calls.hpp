// Handles the program's system calls. Most go to the kernel unchanged.
#pragma once

#include <cstdint>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Makes the call that the thread's registers describe, and leaves the thread ready for its next
// move. Returns false if the call has not been made, because the thread's attention is wanted.
bool make_system_call(Engine& engine, Thread& thread);

// Makes a call with the thread at a safe point, and records its time as the program's. Returns
// Stubs::abandoned if the thread's attention is wanted first.
std::int64_t pass_on(Engine& engine, Thread& thread, const SystemCall& call);

// Sets the registers as the syscall instruction leaves them.
void set_result(Thread& thread, std::int64_t result);

}  // namespace eaves::engine
