// The functions by which a program hands work to other threads: those of OpenMP (libgomp and
// libomp), TBB, OpenBLAS and std::async. handovers.hpp says what their hooks achieve.
//
// This file is part of the fast path (dispatch/follow.hpp).

#include <array>
#include <string>

#include "engine/clients/handover/handovers.hpp"
#include "engine/core/safe_copy.hpp"
#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

// The hook of an OpenMP entry point that takes its body in the register `body`.
template <Register body>
struct OpenMpCall {
  [[gnu::flatten]] static bool try_enter(Thread& thread, const Link& link) {
    const Address handle =
        Handovers::known_handle(*link.context, Move::to_region(), thread.regs[body]);
    if (handle != 0) thread.regs[body] = handle;
    return handle != 0;
  }
  static void enter(Thread& thread, const Link& link) {
    thread.regs[body] =
        Handovers::make_handle(thread, *link.context, Move::to_region(), thread.regs[body]);
  }
};

// The hook of a TBB entry point, which takes a task and its group, or a group alone.
template <bool has_task>
struct TbbCall {
  static Address task(const Thread& thread) { return has_task ? thread.regs[rdi] : 0; }
  static Address group(const Thread& thread) { return thread.regs[has_task ? rsi : rdi]; }

  [[gnu::flatten]] static bool try_enter(Thread& thread, const Link& link) {
    return client<Handovers>->note_task(*link.context, task(thread), group(thread));
  }
  static void enter(Thread& thread, const Link& link) {
    client<Handovers>->make_room(task(thread), group(thread));
    try_enter(thread, link);
  }
};

template <typename Call>
constexpr Hook hook_of{.enter = Call::enter, .try_enter = Call::try_enter, .needs_path = true};

// exec_blas_async(position, queue) gives each item of a list to a worker.
constexpr Hook openblas{
    .enter =
        [](Thread& thread, const Link& link) {
          struct Item {  // the start of blas_queue_t
            Address routine;
            std::array<Address, 7> others;
            Address next;
          };
          constexpr int most_items = 4096;
          Item item{};
          Address at = thread.regs[rsi];
          for (int i = 0; i < most_items && at != 0 && safe_read(item, at); ++i, at = item.next) {
            const Address handle =
                Handovers::make_handle(thread, *link.context, Move::to_task(), item.routine);
            if (handle != item.routine && !safe_write(at, handle)) return;
          }
        },
    .needs_path = true};

// These two hooks do nothing but mark functions for starts_async().
constexpr Hook async_body;
constexpr Hook thread_starter{.needs_path = true};

constexpr std::string_view gnu_async_state = "_Async_state_impl";
constexpr std::string_view llvm_async_state = "__async_assoc_state";

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_async_body(Engine& engine, Address function) {
  const Routine* routine = engine.routines.at(function);
  return routine != nullptr && routine->hook == &async_body;
}

// By the Itanium C++ ABI, the word before a vtable points to a type_info, whose second word points
// to the mangled name. A stripped program still has these.
std::string type_name_of(Address object) {
  constexpr std::size_t longest = 256;
  Address at = 0;
  const bool is_readable = safe_read(at, object) && safe_read(at, at - sizeof(Address)) &&
                           safe_read(at, at + sizeof(Address));
  return is_readable ? safe_read_text(at, longest).value_or("") : "";
}

// Whether pthread_create(thread, attributes, start, argument) is called for std::async. libc++ has
// a start routine for each type of work. libstdc++ has one for all, whose argument has that type.
bool starts_async(const Thread& thread, const Context& callee) {
  Engine& engine = *thread.engine;
  if (is_async_body(engine, thread.regs[rdx])) return true;
  const Context* caller = callee.called().parent;
  if (caller == nullptr || caller->routine->hook != &thread_starter) return false;
  const Address state = thread.regs[rcx];
  return is_async_body(engine, first_virtual_function(state)) ||
         contains(type_name_of(state), gnu_async_state);
}

// Only a thread of std::async is handed over. Any other may belong to a pool, and stays a root.
constexpr Hook thread_creation{
    .enter =
        [](Thread& thread, const Link& link) {
          if (starts_async(thread, *link.context))
            thread.regs[rdx] =
                Handovers::make_handle(thread, *link.context, Move::to_task(), thread.regs[rdx]);
        },
    .needs_path = true};

// GOMP_parallel(body, ...) and its kin for loops, sections, teams and tasks;
// __kmpc_fork_call(location, count, body, ...);
// __kmpc_omp_task_alloc(location, thread, flags, size, shared size, body).
const Hook* find_openmp_hook(std::string_view name) {
  if ((name.starts_with("GOMP_parallel") && name != "GOMP_parallel_end") || name == "GOMP_task" ||
      name.starts_with("GOMP_taskloop") || name == "GOMP_teams_reg")
    return &hook_of<OpenMpCall<rdi>>;
  if (name == "__kmpc_fork_call" || name == "__kmpc_fork_teams") return &hook_of<OpenMpCall<rdx>>;
  return name == "__kmpc_omp_task_alloc" ? &hook_of<OpenMpCall<r9>> : nullptr;
}

// `name` is what follows the namespace tbb::detail::r1 in a mangled name.
const Hook* find_tbb_hook(std::string_view name) {
  for (const std::string_view function :
       {"5spawnE", "6submitE", "7enqueueE", "16execute_and_waitE"})
    if (name.starts_with(function)) return &hook_of<TbbCall<true>>;
  return name.starts_with("17parallel_pipelineE") ? &hook_of<TbbCall<false>> : nullptr;
}

const Hook* find_cpp_hook(std::string_view name) {
  constexpr std::string_view tbb_namespace = "_ZN3tbb6detail2r1";
  if (name.starts_with(tbb_namespace)) return find_tbb_hook(name.substr(tbb_namespace.size()));
  if (name.starts_with("_ZNSt6thread15_M_start_thread")) return &thread_starter;
  const bool is_async =
      (name.starts_with("_ZNSt6thread11_State_impl") && name.ends_with("6_M_runEv") &&
       contains(name, gnu_async_state)) ||
      (name.starts_with("_ZNSt3__114__thread_proxy") && contains(name, llvm_async_state));
  return is_async ? &async_body : nullptr;
}

const Hook* find_versioned_hook(std::string_view name) {
  if (name.starts_with("_ZN")) return find_cpp_hook(name);
  if (!name.starts_with("GOMP_") && !name.starts_with("__kmpc_") && !name.starts_with("pthread_c"))
    return name == "exec_blas_async" ? &openblas : nullptr;
  name = name.substr(0, name.find('@'));
  return name == "pthread_create" ? &thread_creation : find_openmp_hook(name);
}

}  // namespace

// A name with a dot, before any version, is that of a cold part or a clone with other arguments.
const Hook* Handovers::find_hook(std::string_view symbol) {
  const Hook* hook = find_versioned_hook(symbol);
  return hook != nullptr && !contains(symbol.substr(0, symbol.find('@')), ".") ? hook : nullptr;
}

}  // namespace eaves::engine
