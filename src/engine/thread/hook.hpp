// Functions of the program that the engine wants to hear about, found by their symbols.
#pragma once

#include <string>
#include <string_view>

#include "engine/cache/stubs.hpp"
#include "engine/code/routine.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

struct Hook {
  // Called when the thread is in the function's context and is about to run its first instruction.
  void (*entered)(Engine& engine, Thread& thread);
  bool returns_through_engine = false;
  // It can run where follow_link() does. Otherwise it is called with the engine's lock held.
  bool is_bare = false;
  // Does the work of `entered` where follow_link() runs, if it can. It is called just before the
  // thread enters `callee`.
  bool (*try_entered)(Engine& engine, Thread& thread, Context& callee) = nullptr;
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

// Reads the program's memory up to a NUL, to `size` bytes, or to where it cannot be read.
std::string read_text(const Gate& gate, Address address, std::size_t size);

// The virtual function that follows the two destructors of a C++ object, or 0 if it has no vtable.
inline Address first_virtual_function(const Gate& gate, Address object) {
  Address at = 0;
  return gate.read(at, object) && gate.read(at, at + 2 * sizeof(Address)) ? at : 0;
}

}  // namespace eaves::engine
