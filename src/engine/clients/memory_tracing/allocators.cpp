// This file is part of the fast path (dispatch/follow.hpp).
#include "engine/clients/memory_tracing/allocators.hpp"

#include <sys/mman.h>

#include "engine/clients/memory_tracing/memory_tracer.hpp"
#include "engine/core/safe_copy.hpp"

namespace eaves::engine {
namespace {

// In a plain run, a call keeps its hook for this many blocks. After that it has to ask for large
// blocks, and seldom enough that noting them costs under 1%.
constexpr std::int64_t calls_always_noted = 64;
constexpr std::uint64_t large_block_bytes = 4 * kib;
constexpr std::int64_t ns_per_noted_call = 100'000;

// Allocators call each other, and only the outermost knows what the program gets.
bool is_within(const Context* context, const Allocation& outer) {
  constexpr int deepest_allocator = 12;
  for (int depth = 0; context != nullptr && depth < deepest_allocator; ++depth) {
    context = context->parent;
    if (context == outer.context) return context != nullptr;
  }
  return false;
}

bool note_allocation(Thread& thread, const Link& link, std::uint64_t bytes, Address result_at = 0) {
  if (client<MemoryTracer>->is_light() && link.hook != nullptr) {
    const std::int64_t further_calls = thread.counter(link.counter) - calls_always_noted;
    if (further_calls > 0 && (bytes < large_block_bytes ||
                              further_calls > thread.times.recorded_ns() / ns_per_noted_call)) {
      link.hook = nullptr;
      client<MemoryTracer>->heap()->miss_blocks_of(bytes);
    }
  }
  Allocation& allocation = state_of<ThreadTracer>(thread)->allocation;
  if (is_within(link.context, allocation)) return true;
  allocation = {link.context, thread.regs[rsp], 0, bytes, result_at};
  if (!safe_read(allocation.return_address, allocation.slot)) allocation = {};
  return true;
}

template <Register size>
[[gnu::flatten]] bool try_enter_sized(Thread& thread, const Link& link) {
  return note_allocation(thread, link, thread.regs[size]);
}

// calloc(count, size)
[[gnu::flatten]] bool try_enter_calloc(Thread& thread, const Link& link) {
  return note_allocation(thread, link, thread.regs[rdi] * thread.regs[rsi]);
}

// posix_memalign(where, alignment, size)
[[gnu::flatten]] bool try_enter_memalign(Thread& thread, const Link& link) {
  return note_allocation(thread, link, thread.regs[rdx], thread.regs[rdi]);
}

// mmap(address, length, protection, flags, ...). A thread's stack is named by its frames instead.
[[gnu::flatten]] bool try_enter_mmap(Thread& thread, const Link& link) {
  return (thread.regs[rcx] & MAP_STACK) != 0 || note_allocation(thread, link, thread.regs[rsi]);
}

template <bool (*try_enter)(Thread&, const Link&)>
constexpr Hook allocator{.enter = [](Thread& thread, const Link& link) { try_enter(thread, link); },
                         .try_enter = try_enter,
                         .returns_to_dispatcher = true};
template <Register size>
constexpr const Hook* sized = &allocator<try_enter_sized<size>>;

// munmap(address, length)
constexpr Hook unmapped{[](Thread& thread, const Link&) {
  client<MemoryTracer>->heap()->forget({thread.regs[rdi], thread.regs[rdi] + thread.regs[rsi]});
}};

// madvise(address, length, advice)
[[gnu::flatten]] bool try_enter_madvise(Thread& thread, const Link&) {
  if (static_cast<int>(thread.regs[rdx]) == MADV_HUGEPAGE)
    client<MemoryTracer>->ask_for_huge_pages();
  return true;
}
constexpr Hook advised{
    .enter = [](Thread& thread, const Link& link) { try_enter_madvise(thread, link); },
    .try_enter = try_enter_madvise};

}  // namespace

void unhook_idle_return(Thread& thread, const Context* callee, const Move& move) {
  if (callee == nullptr || !returns_to_dispatcher(*callee)) return;
  const Link* link = Links::find(callee, move, thread.target);
  if (link != nullptr && thread.counter(link->counter) > calls_always_noted) link->hook = nullptr;
}

const Hook* find_heap_hook(std::string_view name) {
  if (name.find('.') != std::string_view::npos) return nullptr;
  name = name.substr(0, name.find('@'));
  const bool is_new = (name.starts_with("_Znwm") || name.starts_with("_Znam")) &&
                      (name.size() == 5 || name.ends_with("nothrow_t") || name.ends_with("val_t"));
  if (is_new || name == "malloc" || name == "valloc" || name == "pvalloc") return sized<rdi>;
  if (name == "realloc" || name == "aligned_alloc" || name == "memalign") return sized<rsi>;
  if (name == "mremap") return sized<rdx>;
  if (name == "calloc") return &allocator<try_enter_calloc>;
  if (name == "posix_memalign") return &allocator<try_enter_memalign>;
  if (name == "mmap" || name == "mmap64") return &allocator<try_enter_mmap>;
  if (name == "madvise") return &advised;
  return name == "munmap" ? &unmapped : nullptr;
}

}  // namespace eaves::engine
