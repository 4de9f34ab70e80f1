// Hooks that tell a thread's ThreadTracer when it calls a C allocator, operator new or mmap.
#pragma once

#include <string_view>

#include "engine/thread/hook.hpp"
#include "engine/thread/thread.hpp"

namespace eaves::engine {

const Hook* find_heap_hook(std::string_view name);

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
