// Built for general registers alone, like dispatch/follow.cpp.
#include "engine/clients/handover/handovers.hpp"

#include "engine/dispatch/navigate.hpp"
#include "engine/engine.hpp"
#include "engine/thread/hook.hpp"

namespace eaves::engine {
namespace {

// The body returns to the runtime, and not to the parent of its context.
void remember_return(Thread& thread) {
  const Address slot = thread.regs[rsp];
  if (thread.move.kind == Move::Kind::call) return thread.push_shadow_entry(slot, thread.context);

  // After a tail call, the return leads to wherever that of the jumping function would have.
  while (thread.shadow_top->slot < slot) ++thread.shadow_top;
  Context* caller = thread.context->called().parent;
  if (thread.shadow_top->slot != slot)
    thread.push_shadow_entry(slot, caller != nullptr ? caller : thread.context);
}

Context* opener_at(const Handovers::Openers& openers, Address address) {
  const auto* entry = openers.find(address);
  return entry != nullptr ? entry->load() : nullptr;
}

}  // namespace

Address Handovers::make_handle(Thread& thread, const Move& move, Address body) {
  const Link* link = link_for(*thread.engine, thread, move, body);
  return link != nullptr ? word(link) : body;
}

void Handovers::make_room(Arena& arena, Address task, Address group) {
  tasks_.add(arena, task);
  groups_.add(arena, group);
  has_tasks_ = true;
}

Adoption Handovers::adoption_of(const Thread& thread) const {
  if (handles_.contains(thread.target)) return Adoption::by_handle;
  return starts_task(thread) ? Adoption::by_task : Adoption::none;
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
  return thread.engine->gate().read(group, thread.regs[rsi]) ? opener_at(groups_, group) : nullptr;
}

[[gnu::flatten]] bool Handovers::starts_task(const Thread& thread) const {
  constexpr Address task_alignment = 64;
  return has_tasks_ && thread.move.kind == Move::Kind::call && !thread.move.direct &&
         thread.regs[rdi] % task_alignment == 0 &&
         first_virtual_function(thread.engine->gate(), thread.regs[rdi]) == thread.target &&
         opener_of_task(thread) != nullptr;
}

[[gnu::flatten]] void Handovers::adopt(Thread& thread, const Link& link) {
  remember_return(thread);
  if (link.adoption == Adoption::by_handle) {
    const Link& opening = *pointer_to<const Link>(link.target);
    thread.context = opening.source;
    thread.go({opening.from, Move::Kind::handover}, opening.target);
  } else {
    if (Context* opener = opener_of_task(thread)) thread.context = opener;
    // The object's memory will be used for other tasks.
    if (auto* entry = tasks_.find(thread.regs[rdi]))
      entry->store(nullptr, std::memory_order_release);
    thread.move = Move::to_task();
  }
  if (thread.engine->zones.is_behind(thread)) thread.attention = true;
}

}  // namespace eaves::engine
