// Remembers the context of each suspended coroutine, keyed by its stack pointer, so that any thread
// can resume it there. Callers hold the engine's lock.
#pragma once

#include <unordered_map>
#include <vector>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

class Coroutines {
 public:
  // Saves the thread's context, and moves its shadow-stack entries to the coroutine.
  void suspend(Thread& thread, Address stack_pointer);
  // Restores both for the thread. Returns false if no coroutine has this stack pointer.
  bool resume(Thread& thread, Address stack_pointer);

 private:
  struct Suspended {
    Context* context;
    std::vector<ShadowEntry> shadow_entries;
  };

  std::unordered_map<Address, Suspended> suspended_;
};

}  // namespace eaves::engine
