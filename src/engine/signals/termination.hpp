// Closes the recording when a process image ends, whether by exit, by exec or by a signal.
#pragma once

#include "engine/engine.hpp"

namespace eaves::engine {

// Halts the process's other threads, so that its counts are final, and records how it ends.
void finish_recording(Engine& engine, Thread& thread, capture::Ending ending);
// Undoes finish_recording() after an exec has failed.
void resume_recording(Engine& engine, Thread& thread);

[[noreturn]] void die_of(Engine& engine, Thread& thread, int signal);

}  // namespace eaves::engine
