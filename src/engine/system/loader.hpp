// Does for the program what the kernel does in execve: maps it and its dynamic loader, and builds
// its first stack.
#pragma once

#include "capture/launch.hpp"
#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Leaves `thread` ready to begin. The program's stack is built below `stack_top`, on the real one.
void load_program(Engine& engine, Thread& thread, const capture::Launch& launch, char** arguments,
                  Address stack_top);

}  // namespace eaves::engine
