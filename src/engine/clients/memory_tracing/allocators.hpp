// Hooks that tell a thread's ThreadTracer when it calls a C allocator, operator new or mmap.
//
// Noting a block takes about a microsecond. In a plain run, a call that is made very often
// therefore loses its hook, and its further blocks have no name.
#pragma once

#include <string_view>

#include "engine/thread/hook.hpp"
#include "engine/thread/thread.hpp"

namespace eaves::engine {

const Hook* find_heap_hook(std::string_view name);

// The thread has returned from `callee` with no block to note. If that keeps happening, this lets
// the return bypass the dispatcher.
void unhook_idle_return(Thread& thread, const Context* callee, const Move& move);

// A thread's call of an allocator that has not returned yet.
struct Allocation {
  const Context* context = nullptr;
  Address slot = 0;  // of its return address
  Address return_address = 0;
  std::uint64_t bytes = 0;
  Address result_at = 0;  // where the block's address will be stored, or 0 if it is returned

  [[nodiscard]] bool has_returned(const Thread& thread) const {
    return thread.target == return_address && thread.regs[rsp] == slot + sizeof(Address);
  }
};

}  // namespace eaves::engine
