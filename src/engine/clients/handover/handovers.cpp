// This file is part of the fast path (dispatch/follow.hpp).
#include "engine/clients/handover/handovers.hpp"

#include "engine/core/safe_copy.hpp"
#include "engine/dispatch/follow.hpp"
#include "engine/dispatch/navigate.hpp"
#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

// Puts the thread in the opener's context, about to move to the body.
void adopt(Thread& thread, Context& opener, const Move& move, Address body) {
  // The program may have paused or resumed since it handed the work over.
  if (opener.is_paused() != thread.context->is_paused()) thread.attention = true;
  take_over(thread, opener, move, body);
}

Context* opener_at(const auto& openers, Address address) {
  const auto* entry = openers.find(address);
  return entry != nullptr ? entry->load() : nullptr;
}

}  // namespace

Address first_virtual_function(Address object) {
  Address at = 0;
  return safe_read(at, object) && safe_read(at, at + 2 * sizeof(Address)) ? at : 0;
}

const Hook* Handovers::find_redirect(const Thread& thread) {
  static constexpr Hook by_handle{.try_enter = try_enter_by_handle, .redirects = true};
  static constexpr Hook by_task{.try_enter = try_enter_by_task, .redirects = true};
  constexpr Address task_alignment = 64;
  if (handles_.contains(thread.target)) return &by_handle;
  const bool starts_task = thread.move.kind == Move::Kind::call && !thread.move.direct &&
                           engine_.clients.want_indirect_calls &&
                           thread.regs[rdi] % task_alignment == 0 &&
                           first_virtual_function(thread.regs[rdi]) == thread.target &&
                           opener_of_task(thread) != nullptr;
  return starts_task ? &by_task : nullptr;
}

// A handover's link is registered as a handle before other threads can find it.
bool Handovers::link_added(Link& link) {
  if (link.from == Move::to_region().from || link.from == Move::to_task().from)
    handles_.insert(word(&link));
  return false;
}

Address Handovers::make_handle(Thread& thread, Context& opener, const Move& move, Address body) {
  const Link* link = link_for(thread, opener, move, body);
  return link != nullptr ? word(link) : body;
}

void Handovers::make_room(Address task, Address group) {
  tasks_.add(engine_.arena, task);
  groups_.add(engine_.arena, group);
  engine_.clients.want_indirect_calls = true;
}

[[gnu::flatten]] bool Handovers::note_task(Context& opener, Address task, Address group) {
  auto* of_task = tasks_.find(task);
  auto* of_group = groups_.find(group);
  if (of_task == nullptr || of_group == nullptr) return false;
  if (task != 0) of_task->store(&opener, std::memory_order_release);
  if (group != 0 && *of_group != &opener) of_group->store(&opener, std::memory_order_release);
  return true;
}

// The body is task::execute(execution_data&), and that structure starts with the task's group.
Context* Handovers::opener_of_task(const Thread& thread) const {
  if (Context* opener = opener_at(tasks_, thread.regs[rdi])) return opener;
  Address group = 0;
  return safe_read(group, thread.regs[rsi]) ? opener_at(groups_, group) : nullptr;
}

[[gnu::flatten]] bool Handovers::try_enter_by_handle(Thread& thread, const Link& link) {
  const Link& handover = *pointer_to<const Link>(link.target);
  adopt(thread, *handover.source, {handover.from, Move::Kind::handover}, handover.target);
  return true;
}

[[gnu::flatten]] bool Handovers::try_enter_by_task(Thread& thread, const Link& link) {
  Context* opener = client<Handovers>->opener_of_task(thread);
  // The object's memory will be used for other tasks.
  if (auto* entry = client<Handovers>->tasks_.find(thread.regs[rdi]))
    entry->store(nullptr, std::memory_order_release);
  adopt(thread, opener != nullptr ? *opener : *thread.context, Move::to_task(), link.target);
  return true;
}

}  // namespace eaves::engine
