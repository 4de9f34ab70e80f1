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
#include "engine/thread/client.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {

class Handovers : public Client {
 public:
  explicit Handovers(Engine& engine) : engine_(engine) {}

  const Hook* find_hook(std::string_view symbol) override;
  const Hook* find_redirect(const Thread& thread) override;
  bool link_added(Link& link) override;

  // Returns the handle for `body`, which `opener` hands over by `move`. If `body` is not the
  // address of code, it is returned as it is. Needs the engine's lock.
  static Address make_handle(Thread& thread, Context& opener, const Move& move, Address body);
  // Returns the handle that make_handle() gave for the same arguments, or 0.
  static Address known_handle(const Context& opener, const Move& move, Address body) {
    return word(Links::find(&opener, move, body));
  }

  // Makes sure that note_task() succeeds for these addresses. Needs the engine's lock.
  void make_room(Address task, Address group);
  // Returns false if make_room() must be called first. `task` may be 0.
  bool note_task(Context& opener, Address task, Address group);

 private:
  using Openers = AddressMap<Context, 6>;  // no two tasks or groups start in one cache line

  static bool try_enter_by_handle(Thread& thread, const Link& link);
  static bool try_enter_by_task(Thread& thread, const Link& link);
  [[nodiscard]] Context* opener_of_task(const Thread& thread) const;

  Engine& engine_;
  std::unordered_set<Address> handles_;
  Openers tasks_;   // the opener of each task that has not started
  Openers groups_;  // the latest opener of each group
};

// The virtual function that follows the two destructors of a C++ object, or 0 if it has no vtable.
Address first_virtual_function(Address object);

}  // namespace eaves::engine
