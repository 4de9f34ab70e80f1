// Hands signals to the program as the kernel would, with a frame that shows the program's own
// registers, instruction, mask and stack; and ends the process when that is what a signal does.
#pragma once

#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Delivers the signal that the stopped thread has caught, and sets the thread's next move.
void deliver(Engine& engine, Thread& thread);

// Gives the thread the signal that the processor would raise, since the instruction at its target
// cannot run. Needs the engine's lock.
void catch_fetch_fault(Engine& engine, Thread& thread);

// rt_sigreturn(2). Returns false if the thread's attention is wanted first.
bool return_from_handler(Engine& engine, Thread& thread);

}  // namespace eaves::engine
