#include "engine/tree/coroutines.hpp"

namespace eaves::engine {

void Coroutines::suspend(Thread& thread, Address stack_pointer) {
  Suspended& coroutine = suspended_[stack_pointer];
  coroutine = {thread.context, {}};
  for (; thread.detour->context != nullptr; ++thread.detour)
    coroutine.detours.push_back(*thread.detour);
}

bool Coroutines::resume(Thread& thread, Address stack_pointer) {
  const auto coroutine = suspended_.extract(stack_pointer);
  if (!coroutine) return false;
  thread.context = coroutine.mapped().context;
  while (thread.detour->context != nullptr) ++thread.detour;
  for (auto& detours = coroutine.mapped().detours; !detours.empty(); detours.pop_back())
    *--thread.detour = detours.back();
  return true;
}

}  // namespace eaves::engine
