#include "engine/watch/heap.hpp"

#include <sys/mman.h>

#include "engine/engine.hpp"
#include "engine/watch/watch.hpp"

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

void ask(Engine& engine, Thread& thread, std::uint64_t bytes, Address answer_at = 0) {
  Request& request = thread.watcher->request;
  if (is_within(thread.context, request)) return;
  request = {thread.context, thread.regs[rsp], 0, bytes, answer_at};
  if (!engine.gate().read(request.return_address, request.slot)) request = {};
}

template <Register size>
constexpr Hook sized{[](Engine& engine, Thread& thread) { ask(engine, thread, thread.regs[size]); },
                     true};

// calloc(count, size)
constexpr Hook zeroed{[](Engine& engine, Thread& thread) {
                        ask(engine, thread, thread.regs[rdi] * thread.regs[rsi]);
                      },
                      true};

// posix_memalign(where, alignment, size)
constexpr Hook placed{
    [](Engine& engine, Thread& thread) { ask(engine, thread, thread.regs[rdx], thread.regs[rdi]); },
    true};

// mmap(address, length, protection, flags, ...). What lies on a thread's stack has better names.
constexpr Hook mapped{[](Engine& engine, Thread& thread) {
                        if ((thread.regs[rcx] & MAP_STACK) == 0)
                          ask(engine, thread, thread.regs[rsi]);
                      },
                      true};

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

Heap::Heap() { is_wanted = true; }

void Heap::answer(const Thread& thread, const Request& request) {
  Address block = thread.regs[rax];
  if (request.answer_at != 0 && (static_cast<std::uint32_t>(block) != 0 ||
                                 !thread.engine->gate().read(block, request.answer_at)))
    return;
  const Range range{block, block + request.bytes};
  if (block == 0 || range.end <= range.begin) return;  // MAP_FAILED wraps around
  forget(range);
  blocks_.emplace(block, Block{range.end, request.context->id});
}

void Heap::forget(Range range) {
  auto block = blocks_.lower_bound(range.begin);
  if (block != blocks_.begin()) {
    Address& end = std::prev(block)->second.end;
    end = std::min(end, range.begin);
  }
  while (block != blocks_.end() && block->first < range.end) {
    // Programs align a mapping by giving back its start.
    if (block->second.end > range.end) blocks_.emplace(range.end, block->second);
    block = blocks_.erase(block);
  }
}

std::optional<capture::Sighting> Heap::sight(Address address) const {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return std::nullopt;
  const auto& [begin, block] = *std::prev(after);
  if (address >= block.end) return std::nullopt;
  return capture::Sighting{.address = address,
                           .base = begin,
                           .reach = block.end - begin,
                           .context = block.context,
                           .kind = capture::Sighting::Kind::heap};
}

}  // namespace eaves::engine
