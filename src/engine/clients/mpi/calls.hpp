// Follows a hooked MPI call from its entry to its return. These functions need the engine's lock,
// and can run on the fast path. Each returns false if it has left a Need with the thread.
#pragma once

#include "engine/thread/hook.hpp"
#include "engine/thread/thread.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine::mpi {

inline constexpr std::array<Register, 6> argument_registers{rdi, rsi, rdx, rcx, r8, r9};

struct Operation;

// The hook of a link that enters such a call.
struct CallHook : Hook {
  const Operation* operation;
};

bool begin_call(Thread& thread, const Link& link);
bool end_call(Thread& thread);

// Sets the callbacks that suit the hook's operation. They take the lock if it is needed.
void add_fast_path(CallHook& hook);

}  // namespace eaves::engine::mpi
