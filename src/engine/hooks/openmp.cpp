#include "engine/hooks/openmp.hpp"

#include "engine/engine.hpp"
#include "engine/tree/navigate.hpp"

namespace eaves::engine {
namespace {

// GOMP_parallel(body, data, ...), and its kin for loops, sections, teams and tasks.
constexpr Hook gnu{[](Engine& engine, Thread& thread) {
  engine.parallel_regions.open(engine, *thread.context, thread.regs[rdi], thread.regs[rsi]);
}};

// __kmpc_fork_call(location, count, body, ...)
constexpr Hook llvm_fork{[](Engine& engine, Thread& thread) {
  engine.parallel_regions.open(engine, *thread.context, thread.regs[rdx], 0);
}};

// __kmpc_omp_task_alloc(location, thread, flags, size, shared size, body)
constexpr Hook llvm_task{[](Engine& engine, Thread& thread) {
  engine.parallel_regions.open(engine, *thread.context, thread.regs[r9], 0);
}};

}  // namespace

const Hook* find_openmp_hook(std::string_view name) {
  if (name.starts_with("GOMP_") && name.find('.') == std::string_view::npos) {
    name = name.substr(0, name.find('@'));
    const bool opens = (name.starts_with("GOMP_parallel") && name != "GOMP_parallel_end") ||
                       name == "GOMP_task" || name.starts_with("GOMP_taskloop") ||
                       name == "GOMP_teams_reg";
    return opens ? &gnu : nullptr;
  }
  if (name == "__kmpc_fork_call" || name == "__kmpc_fork_teams") return &llvm_fork;
  return name == "__kmpc_omp_task_alloc" ? &llvm_task : nullptr;
}

void ParallelRegions::open(Engine& engine, Context& opener, Address body, Address data) {
  Routine* routine = engine.routines.at(body);
  if (routine == nullptr) return;
  Context*& context = contexts_[{&opener, routine}];
  if (context == nullptr) {
    context = &engine.contexts.descend(opener, *routine, capture::Origin::region, {}).context;
    expect_detours(*context);
  }
  routine->region = context;
  if (data == 0) return;
  openings_[index_of(data)].context = context;
  openings_[index_of(data)].data = data;
}

}  // namespace eaves::engine
