// Puts work that one thread hands to a parallel runtime beneath the context that handed it over,
// whichever thread does it.
//
// The runtime's entry points are hooked (runtimes.cpp). The context of such an entry point is the
// *opener*, and the function that the runtime will call is the *body*. The engine has two ways to
// tell, when a body is called, which opener it belongs to.
//
// Handles. Most runtimes are given a pointer to the body, and do nothing with it but call it. The
// hook replaces that pointer by a handle: the address of the link from the opener to the body. No
// code lies there, so a call of the handle comes to the engine, which takes the link instead. The
// runtime may copy, queue or split the work as it likes, since the handle goes with it.
//
// Task objects. TBB is given an object, and calls a virtual function of it. The hook notes the
// opener under the address of the object, and under that of its group. The group stands in for
// tasks that reach the scheduler by no hooked function.
#pragma once

#include <unordered_set>

#include "engine/core/address_map.hpp"
#include "engine/thread/thread.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {

class Handovers {
 public:
  using Openers = AddressMap<Context, 6>;  // no two tasks or groups start in one cache line

  // These need the engine's lock.
  // Returns the handle for `body`, which the thread's context opens by `move`. If `body` is not the
  // address of code, it is returned as it is.
  static Address make_handle(Thread& thread, const Move& move, Address body);
  // Every link for a handover can serve as a handle, from before it is published.
  void add_handle(const Link& link) { handles_.insert(word(&link)); }
  // Makes sure that note_task() succeeds for these addresses.
  void make_room(Arena& arena, Address task, Address group);
  // How the call that the thread is making starts a body, if it does.
  [[nodiscard]] Adoption adoption_of(const Thread& thread) const;

  // The rest need no lock, and call no library.
  // Returns the handle that make_handle() gave for the same arguments, or 0.
  static Address known_handle(const Context& opener, const Move& move, Address body) {
    return word(Links::find(&opener, move, body));
  }
  // Returns false if it needs make_room() first. `task` may be 0.
  bool note_task(Context& opener, Address task, Address group);
  // Whether the thread is calling the body of a task object.
  [[nodiscard]] bool starts_task(const Thread& thread) const;
  // Puts the thread in the opener's context, about to move to the body that `link` leads to.
  void adopt(Thread& thread, const Link& link);

 private:
  [[nodiscard]] Context* opener_of_task(const Thread& thread) const;

  std::unordered_set<Address> handles_;
  Openers tasks_;   // the openers of those that have not started
  Openers groups_;  // the latest opener of each
  std::atomic<bool> has_tasks_ = false;
};

}  // namespace eaves::engine
