// Functions of the program that the engine wants to hear about, found by their symbols.
#pragma once

#include <string_view>

namespace eaves::engine {

struct Engine;
struct Thread;

struct Hook {
  // Called with the engine's lock held, when the thread is in the function's context and is about
  // to run its first instruction.
  void (*entered)(Engine& engine, Thread& thread);
  bool returns_through_engine = false;
};

// Is asked about every function symbol of every module.
const Hook* find_hook(std::string_view name);

}  // namespace eaves::engine
