// Remembers where in the context tree each suspended coroutine was, by its stack pointer, so that
// any thread can take it up there. Needs the engine's lock.
#pragma once

#include <unordered_map>
#include <vector>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

class Coroutines {
 public:
  // Takes the thread's shadow-stack entries with it.
  void suspend(Thread& thread, Address stack_pointer);
  // Gives the thread that coroutine's context and shadow-stack entries, if there is one.
  bool resume(Thread& thread, Address stack_pointer);

 private:
  struct Suspended {
    Context* context;
    std::vector<ShadowEntry> shadow_entries;
  };

  std::unordered_map<Address, Suspended> suspended_;
};

}  // namespace eaves::engine
