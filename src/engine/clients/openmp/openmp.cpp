#include "engine/clients/openmp/openmp.hpp"

#include <optional>
#include <string>

#include "engine/code/elf_image.hpp"
#include "engine/engine.hpp"

namespace eaves::engine::openmp {
namespace {

struct EntryPoints {
  std::string_view names;  // between blanks
  Construct construct;
};

constexpr auto entry_points = std::to_array<EntryPoints>({
    {" __kmpc_fork_call ", Construct::llvm_fork},
    {" GOMP_barrier GOMP_barrier_cancel GOMP_loop_end GOMP_loop_end_cancel GOMP_sections_end"
     " GOMP_sections_end_cancel GOMP_single_copy_start __kmpc_barrier __kmpc_cancel_barrier"
     " __kmpc_barrier_master __kmpc_barrier_master_nowait __kmpc_copyprivate __kmpc_reduce"
     " __kmpc_reduce_nowait ",
     Construct::barrier},
    {" GOMP_single_copy_end __kmpc_end_reduce ", Construct::barrier_rest},
    {" GOMP_taskwait GOMP_taskgroup_end __kmpc_omp_taskwait __kmpc_end_taskgroup ",
     Construct::task_wait},
    {" GOMP_critical_name_start omp_set_lock omp_set_lock_ omp_set_nest_lock omp_set_nest_lock_ ",
     Construct::lock},
    {" __kmpc_critical __kmpc_critical_with_hint ", Construct::llvm_lock},
    {" GOMP_critical_start GOMP_atomic_start GOMP_ordered_start __kmpc_ordered ",
     Construct::global_lock},
    {" GOMP_critical_end GOMP_critical_name_end GOMP_atomic_end GOMP_ordered_end"
     " __kmpc_end_critical __kmpc_end_ordered omp_unset_lock omp_unset_lock_ omp_unset_nest_lock"
     " omp_unset_nest_lock_ ",
     Construct::unlock},
});

bool may_be_entry_point(std::string_view symbol) {
  return symbol.starts_with("GOMP_") || symbol.starts_with("__kmpc_") ||
         symbol.starts_with("omp_set_") || symbol.starts_with("omp_unset_");
}

std::optional<Construct> construct_named(std::string_view symbol) {
  if (!may_be_entry_point(symbol)) return {};
  const std::string_view name = symbol.substr(0, symbol.find('@'));
  // Before GCC 4.9, a region was a call of a _start function and one of GOMP_parallel_end.
  if (name.starts_with("GOMP_parallel") && !name.ends_with("_start") && !name.ends_with("_end") &&
      name.find('.') == std::string_view::npos)
    return Construct::gnu_fork;
  const std::string word = ' ' + std::string(name) + ' ';
  for (const auto& [names, construct] : entry_points)
    if (names.find(word) != std::string_view::npos) return construct;
  return {};
}

}  // namespace

void unhook_return(Context& context) {
  context.has_hooked_return = false;
  for (const Link* link = context.outgoing; link != nullptr; link = link->next_outgoing)
    if (link->context->has_hooked_return && link->context->origin == capture::Origin::jump &&
        link->context->parent == &context)
      unhook_return(*link->context);
}

// Another client has hooked the functions that open regions, so link_added() sets all hooks. This
// only spots modules with a runtime.
const Hook* Monitor::find_hook(std::string_view symbol) {
  mentions_openmp_ = mentions_openmp_ || may_be_entry_point(symbol);
  return nullptr;
}

void Monitor::module_loaded(const Module& module, const ElfImage& image,
                            const capture::Module& file) {
  if (!std::exchange(mentions_openmp_, false)) return;
  image.for_each_function([&](std::string_view name, Range range) {
    if (const std::optional<Construct> construct = construct_named(name))
      entries_[{&module, file.bias + range.begin}] = *construct;
  });
}

const Construct* Monitor::construct_at(const Routine& routine) const {
  const auto found = entries_.find({routine.module, routine.entry});
  return found != entries_.end() ? &found->second : nullptr;
}

bool Monitor::link_added(Link& link) {
  if (entries_.empty()) return false;
  const Routine& routine = *link.context->routine;
  const auto hook = [&](Construct construct) {
    link.context->has_hooked_return = true;
    link.hook = &hook_of(construct);
  };
  if (link.from == Move::to_region().from) {
    const Construct* opener = construct_at(*link.source->routine);
    hook(opener != nullptr && *opener <= Construct::llvm_fork ? Construct::body : Construct::task);
    return false;
  }
  const Construct* construct = routine.is_ordinary ? nullptr : construct_at(routine);
  if (construct == nullptr) return false;
  // A runtime also calls its own entry points, and then the outer call has been hooked.
  const bool enters = link.target == routine.entry && (link.arrival == capture::Arrival::call ||
                                                       link.arrival == capture::Arrival::jump);
  if (!enters || construct_at(*link.source->routine) != nullptr) return true;
  if (*construct == Construct::unlock) {
    add_lock_call({.context = link.context->id, .releases = true});
  } else {
    hook(*construct);
    link.context->synchronises = true;
  }
  return true;
}

void Monitor::add_lock_call(const capture::LockCall& call) {
  if (lock_calls_.insert(call.context).second) engine_.journal.add(format::LockCallRecord{call});
}

Member& Monitor::admit(Thread& thread) {
  Member*& member = state_of<Member>(thread);
  if (member == nullptr) newest = member = new Member{.thread = &thread, .older = newest};
  return *member;
}

void Monitor::thread_starting(Thread& thread, const Thread* parent) {
  Member* creator = parent != nullptr ? state_of<Member>(*parent) : nullptr;
  if (creator == nullptr && state_of<Member>(thread) == nullptr) return;
  Member& member = admit(thread);
  member.creator = creator;
  member.depth = member.open_teams = 0;
}

void Monitor::thread_ending(Thread& thread) {
  Member* member = state_of<Member>(thread);
  if (member == nullptr || member->joining == nullptr || member->depth != 0) return;
  const Locked locked(thread.engine->lock);
  thread.events.make_room(2);
  stop_idling(*member, now_ticks(), nullptr);
}

// The child has none of the other threads, and a new log.
void Monitor::forked(Thread& survivor) {
  newest = state_of<Member>(survivor) = nullptr;
  survivor.await_return(hook_of(Construct::body), 0);
  started = now_ticks();
}

}  // namespace eaves::engine::openmp
