#include "engine/tree/coroutines.hpp"

namespace eaves::engine {

void Coroutines::suspend(Thread& thread, Address stack_pointer) {
  Suspended& coroutine = suspended_[stack_pointer];
  coroutine = {thread.context, {}};
  for (; thread.shadow_top->context != nullptr; ++thread.shadow_top) {
    coroutine.shadow_entries.push_back(*thread.shadow_top);
    coroutine.shadow_entries.back().continuation = 0;  // the code cache may be emptied meanwhile
  }
}

bool Coroutines::resume(Thread& thread, Address stack_pointer) {
  const auto coroutine = suspended_.extract(stack_pointer);
  if (!coroutine) return false;
  thread.context = coroutine.mapped().context;
  while (thread.shadow_top->context != nullptr) ++thread.shadow_top;
  for (auto& shadow_entries = coroutine.mapped().shadow_entries; !shadow_entries.empty();
       shadow_entries.pop_back())
    *--thread.shadow_top = shadow_entries.back();
  return true;
}

}  // namespace eaves::engine
