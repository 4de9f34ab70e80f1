// Functions of the program that the engine wants to hear about, found by their symbols.
#pragma once

#include <string_view>

#include "engine/code/routine.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

struct Hook {
  // Called when the thread is in the function's context and is about to run its first instruction.
  void (*entered)(Engine& engine, Thread& thread);
  bool returns_through_engine = false;
  // It can run where follow_link() does. Otherwise it is called with the engine's lock held.
  bool is_bare = false;
};

// Whether a return from `context` ends a function whose hook wants to hear of that.
inline bool returns_through_engine(const Context& context) {
  for (const Context* tail = &context;; tail = tail->parent) {
    if (tail->routine->hook != nullptr && tail->routine->hook->returns_through_engine) return true;
    if (tail->origin != capture::Origin::jump) return false;
  }
}

// Is asked about every function symbol of every module.
const Hook* find_hook(std::string_view name);

}  // namespace eaves::engine
