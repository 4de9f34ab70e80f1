// Gives the path of a thread in a cold context (tree/cold.hpp) contexts of its own. The path is
// read from the shadow stack, and its calls are made again from the last context that was kept.
//
// The thread's counts must be whole where it is: it has stopped (stop.hpp), or has a call or a jump
// to another routine left to make. Callers hold the engine's lock.
#pragma once

#include "engine/core/kernel.hpp"
#include "engine/thread/thread.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

// Afterwards the thread's context is not cold. `stack` is the stack pointer of that context.
void keep_path(Engine& engine, Thread& thread, Address stack);

// Samples the path of a thread whose fuel has run out, keeps as much of it as has proved hot, and
// gives the thread new fuel. Fuel counts calls and iterations, so time plays no part in this.
void keep_hot_path(Engine& engine, Thread& thread);

// Whether the path to this system call is kept: it starts a thread or process, or waits for long.
bool needs_path(const Registers& system_call);

// libffi moves its return address up the stack before it calls a function. That call would drop
// the shadow-stack entry of libffi's own call, which is the only record of a cold caller.
inline bool may_have_moved_frame(const Thread& thread) {
  return thread.context->cold && thread.shadow_top->slot <= thread.regs[rsp] &&
         thread.shadow_top->context != thread.context;
}
// The thread is making a call. Keeps its path and returns true, if its frame has been moved.
bool keep_path_of_moved_frame(Engine& engine, Thread& thread);

}  // namespace eaves::engine
