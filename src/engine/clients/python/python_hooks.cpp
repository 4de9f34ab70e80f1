// This file is part of the fast path (dispatch/follow.hpp).
#include "engine/clients/python/python.hpp"
#include "engine/dispatch/follow.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {

[[gnu::flatten]] std::uint64_t Python::key_of(Address frame, const Context& context,
                                              Address flop) const {
  return CPython::mix(
      CPython::mix(CPython::mix(python_->hash_stack(frame), generation_), word(context.zone)),
      flop);
}

[[gnu::flatten]] const Python::Cached* Python::find_cached(const Thread& thread,
                                                           const Context& context,
                                                           Address flop) const {
  const ThreadState* state = state_of<ThreadState>(thread);
  if (state == nullptr) return nullptr;
  const Address frame = python_->current_frame(state->python_state, thread.fs_base);
  if (frame == 0) return nullptr;
  const std::uint64_t key = key_of(frame, context, flop);
  const Cached& cached = state->cache[key % state->cache.size()];
  return cached.key == key ? &cached : nullptr;
}

[[gnu::flatten]] bool Python::try_enter_extension(Thread& thread, const Link& link) {
  const Cached* cached = client<Python>->find_cached(thread, *thread.context, 0);
  if (cached != nullptr) take_over(thread, *cached->line, Move::to_extension(), link.target);
  return cached != nullptr;
}

[[gnu::flatten]] bool Python::try_count_flop(Thread& thread, const Link& link) {
  const Cached* cached = client<Python>->find_cached(thread, *thread.context, link.from);
  if (cached != nullptr) ++thread.counter(cached->flops);
  return cached != nullptr;
}

}  // namespace eaves::engine
