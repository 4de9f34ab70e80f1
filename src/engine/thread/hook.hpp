// A hook tells a client (client.hpp) when a thread enters or leaves a function of the program.
//
// A hook belongs to a link, and no translated code takes such a link by itself. Each event has two
// callbacks. The one named try_ is called first, on the fast path (dispatch/follow.hpp), where it
// may call no library and use no vector register. If it returns false, the other one is called,
// with the engine's lock held. scripts/check-fast-path finds the first kind by their names.
#pragma once

namespace eaves::engine {

struct Link;
struct Thread;

struct Hook {
  // The thread is about to take the link, and its registers hold the function's arguments.
  void (*enter)(Thread& thread, const Link& link) = [](Thread&, const Link&) {};
  bool (*try_enter)(Thread& thread, const Link& link) = nullptr;
  // The thread's stack pointer has reached Thread::hooked_return. `leave` may send it elsewhere.
  void (*leave)(Thread& thread) = nullptr;
  bool (*try_leave)(Thread& thread) = nullptr;

  // Every return from the function goes to the dispatcher, which tells all clients of it.
  bool returns_to_dispatcher = false;
  // The link is never taken. Its `try_enter`, or else its `enter`, gives the thread another move.
  bool redirects = false;
  // Calls of the function are never cold (tree/cold.hpp), so its context has the true call path.
  bool needs_path = false;
};

}  // namespace eaves::engine
