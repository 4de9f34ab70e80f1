// Gives the path of a thread in a cold context (tree/cold.hpp) contexts of its own. The path is
// read from the shadow stack, and its calls are made again from the last context that was kept.
//
// The thread's counts must be whole where it is: it has stopped (stop.hpp), or has a call or a jump
// to another routine left to make. Callers hold the engine's lock.
#pragma once

#include "engine/core/kernel.hpp"
#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Afterwards the thread's context is not cold. `stack` is the stack pointer of that context.
void keep_path(Engine& engine, Thread& thread, Address stack);

// Samples the path of a thread whose fuel has run out, keeps as much of it as has proved hot, and
// gives the thread new fuel. Fuel counts calls and iterations, so time plays no part in this.
void keep_hot_path(Engine& engine, Thread& thread);

// Whether the path to this system call is kept: it starts a thread or process, or waits for long.
bool needs_path(const Registers& system_call);

}  // namespace eaves::engine
