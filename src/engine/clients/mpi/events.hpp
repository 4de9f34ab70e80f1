// Logs a hooked MPI call, with the messages and collective operations that it starts or completes.
// These functions need the engine's lock, and can run on the fast path.
#pragma once

#include "engine/clients/mpi/arguments.hpp"

namespace eaves::engine::mpi {

// Call this last at the entry of the thread's outermost call. The log must have room for it.
void log_entry(Thread& thread, const Call& call);

// Stages the operations of a call that has succeeded. It may leave a Need, and is then run again.
void log_operations(Arguments& arguments);

// Call this at the return of the thread's outermost call.
void log_return(Thread& thread, const Call& call);

}  // namespace eaves::engine::mpi
