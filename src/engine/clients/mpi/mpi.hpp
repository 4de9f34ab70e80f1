// Counts the bytes that MPI calls move, and between whom. Calls and times need nothing from here:
// they lie on the context tree like those of any function.
//
// Eaves neither links nor includes an MPI. It knows the functions by their symbols (library.hpp)
// and their arguments by a table (operations.hpp). A call is watched at its outermost C entry, and
// booked when it returns with success (calls.cpp), since only then are its handles known to be
// valid. What a handle stands for, the program's own MPI is asked, once (inquiry.hpp).
#pragma once

#include <string_view>

#include "capture/capture.hpp"

namespace eaves::engine {

class ElfImage;
class Module;
struct Engine;
struct Link;
struct Thread;

namespace mpi {

struct Calls;
struct Operation;
struct State;

// A first sieve, for every symbol of every module.
inline bool may_be_mpi(std::string_view symbol) {
  if (symbol.starts_with('P') || symbol.starts_with('p')) symbol.remove_prefix(1);
  return symbol.starts_with("MPI") || symbol.starts_with("mpi");
}

// These need the engine's lock. For a module with such a symbol:
void study(Engine& engine, const Module& module, const ElfImage& image,
           const capture::Module& file);
// Hooks a new link, if it enters a call that has to be watched. Returns whether it leads into an
// MPI function at all.
bool watch(Engine& engine, Link& link);
// Before a link that has an `operation` is taken.
void enter(Engine& engine, Thread& thread, const Link& link);
// Before a move at which the stack pointer is `mpi_return`. May send the thread elsewhere first.
void leave(Engine& engine, Thread& thread);

// The same for follow_link(), under its rules. Each returns false if it takes the one above.
bool try_enter(Thread& thread, const Link& link);
bool try_leave(Thread& thread);

}  // namespace mpi
}  // namespace eaves::engine
