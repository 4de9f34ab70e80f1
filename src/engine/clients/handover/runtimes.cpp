// Built for general registers alone, like dispatch/follow.cpp.
#include "engine/clients/handover/runtimes.hpp"

#include <array>
#include <string>

#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

// For an OpenMP entry point that takes its body in the register `body`.
template <Register body>
[[gnu::flatten]] bool try_opening(Engine& /*engine*/, Thread& thread, Context& opener) {
  const Address handle = Handovers::known_handle(opener, Move::to_region(), thread.regs[body]);
  if (handle != 0) thread.regs[body] = handle;
  return handle != 0;
}

template <Register body>
constexpr Hook openmp{.entered =
                          [](Engine&, Thread& thread) {
                            thread.regs[body] = Handovers::make_handle(thread, Move::to_region(),
                                                                       thread.regs[body]);
                          },
                      .try_entered = try_opening<body>};

// For a TBB entry point. It takes a task and its group, or a group alone.
template <bool has_task>
struct TbbCall {
  static Address task(const Thread& thread) { return has_task ? thread.regs[rdi] : 0; }
  static Address group(const Thread& thread) { return thread.regs[has_task ? rsi : rdi]; }

  [[gnu::flatten]] static bool try_entered(Engine& engine, Thread& thread, Context& opener) {
    return engine.handovers.note_task(opener, task(thread), group(thread));
  }
  static void entered(Engine& engine, Thread& thread) {
    engine.handovers.make_room(engine.arena, task(thread), group(thread));
    try_entered(engine, thread, *thread.context);
  }
};

template <bool has_task>
constexpr Hook tbb{.entered = TbbCall<has_task>::entered,
                   .try_entered = TbbCall<has_task>::try_entered};

// exec_blas_async(position, queue) gives each item of a list to a worker.
constexpr Hook openblas{[](Engine& engine, Thread& thread) {
  struct Item {  // the start of blas_queue_t
    Address routine;
    std::array<Address, 7> others;
    Address next;
  };
  constexpr int most_items = 4096;
  Item item{};
  Address at = thread.regs[rsi];
  for (int i = 0; i < most_items && at != 0 && engine.gate().read(item, at); ++i, at = item.next) {
    const Address handle = Handovers::make_handle(thread, Move::to_task(), item.routine);
    if (handle != item.routine && !engine.gate().write(at, handle)) return;
  }
}};

// These two only mark functions, for starts_async().
constexpr Hook async_body{[](Engine&, Thread&) {}};
constexpr Hook thread_starter{[](Engine&, Thread&) {}};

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
std::string type_name_of(const Gate& gate, Address object) {
  constexpr std::size_t longest = 256;
  Address at = 0;
  const bool is_readable = gate.read(at, object) && gate.read(at, at - sizeof(Address)) &&
                           gate.read(at, at + sizeof(Address));
  return is_readable ? read_text(gate, at, longest) : "";
}

// For a call of pthread_create(thread, attributes, start, argument). libc++ has a start routine for
// each type of work. libstdc++ has one for all, and its argument is an object of that type.
bool starts_async(Engine& engine, const Thread& thread) {
  if (is_async_body(engine, thread.regs[rdx])) return true;
  const Context* caller = thread.context->called().parent;
  if (caller == nullptr || caller->routine->hook != &thread_starter) return false;
  const Address state = thread.regs[rcx];
  return is_async_body(engine, first_virtual_function(engine.gate(), state)) ||
         contains(type_name_of(engine.gate(), state), gnu_async_state);
}

// Any other thread stays a root of the tree: it may belong to a pool, and do anybody's work.
constexpr Hook thread_creation{[](Engine& engine, Thread& thread) {
  if (starts_async(engine, thread))
    thread.regs[rdx] = Handovers::make_handle(thread, Move::to_task(), thread.regs[rdx]);
}};

// GOMP_parallel(body, ...) and its kin for loops, sections, teams and tasks;
// __kmpc_fork_call(location, count, body, ...);
// __kmpc_omp_task_alloc(location, thread, flags, size, shared size, body).
const Hook* find_openmp_hook(std::string_view name) {
  if ((name.starts_with("GOMP_parallel") && name != "GOMP_parallel_end") || name == "GOMP_task" ||
      name.starts_with("GOMP_taskloop") || name == "GOMP_teams_reg")
    return &openmp<rdi>;
  if (name == "__kmpc_fork_call" || name == "__kmpc_fork_teams") return &openmp<rdx>;
  return name == "__kmpc_omp_task_alloc" ? &openmp<r9> : nullptr;
}

// `name` is what follows the namespace tbb::detail::r1 in a mangled name.
const Hook* find_tbb_hook(std::string_view name) {
  for (const std::string_view function :
       {"5spawnE", "6submitE", "7enqueueE", "16execute_and_waitE"})
    if (name.starts_with(function)) return &tbb<true>;
  return name.starts_with("17parallel_pipelineE") ? &tbb<false> : nullptr;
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
const Hook* find_runtime_hook(std::string_view name) {
  const Hook* hook = find_versioned_hook(name);
  return hook != nullptr && !contains(name.substr(0, name.find('@')), ".") ? hook : nullptr;
}

}  // namespace eaves::engine
