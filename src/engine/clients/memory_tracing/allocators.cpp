// Built for general registers alone, like dispatch/follow.cpp.
#include "engine/clients/memory_tracing/allocators.hpp"

#include <sys/mman.h>

#include "engine/clients/memory_tracing/memory_tracer.hpp"
#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

bool is_wanted = false;

// Allocators call each other, and only the outermost knows what the program gets.
bool is_within(const Context* context, const Request& outer) {
  constexpr int deepest_allocator = 12;
  for (int depth = 0; context != nullptr && depth < deepest_allocator; ++depth) {
    context = context->parent;
    if (context == outer.context) return context != nullptr;
  }
  return false;
}

[[gnu::flatten]] void ask(Engine& engine, Thread& thread, std::uint64_t bytes,
                          Address answer_at = 0) {
  Request& request = thread.tracer->request;
  if (is_within(thread.context, request)) return;
  request = {thread.context, thread.regs[rsp], 0, bytes, answer_at};
  if (!engine.gate().read(request.return_address, request.slot)) request = {};
}

constexpr Hook allocator(void (*entered)(Engine& engine, Thread& thread)) {
  return {.entered = entered, .returns_through_engine = true, .is_bare = true};
}

template <Register size>
constexpr Hook sized = allocator([](Engine& engine, Thread& thread) {
  ask(engine, thread, thread.regs[size]);
});

// calloc(count, size)
constexpr Hook zeroed = allocator([](Engine& engine, Thread& thread) {
  ask(engine, thread, thread.regs[rdi] * thread.regs[rsi]);
});

// posix_memalign(where, alignment, size)
constexpr Hook placed = allocator([](Engine& engine, Thread& thread) {
  ask(engine, thread, thread.regs[rdx], thread.regs[rdi]);
});

// mmap(address, length, protection, flags, ...). What lies on a thread's stack has better names.
constexpr Hook mapped = allocator([](Engine& engine, Thread& thread) {
  if ((thread.regs[rcx] & MAP_STACK) == 0) ask(engine, thread, thread.regs[rsi]);
});

// munmap(address, length)
constexpr Hook unmapped{[](Engine& engine, Thread& thread) {
  engine.watch->heap()->forget({thread.regs[rdi], thread.regs[rdi] + thread.regs[rsi]});
}};

}  // namespace

const Hook* find_heap_hook(std::string_view name) {
  if (!is_wanted || name.find('.') != std::string_view::npos) return nullptr;
  name = name.substr(0, name.find('@'));
  const bool is_new = (name.starts_with("_Znwm") || name.starts_with("_Znam")) &&
                      (name.size() == 5 || name.ends_with("nothrow_t") || name.ends_with("val_t"));
  if (is_new || name == "malloc" || name == "valloc" || name == "pvalloc") return &sized<rdi>;
  if (name == "realloc" || name == "aligned_alloc" || name == "memalign") return &sized<rsi>;
  if (name == "mremap") return &sized<rdx>;
  if (name == "calloc") return &zeroed;
  if (name == "posix_memalign") return &placed;
  if (name == "mmap" || name == "mmap64") return &mapped;
  return name == "munmap" ? &unmapped : nullptr;
}

void hook_allocators() { is_wanted = true; }

}  // namespace eaves::engine
