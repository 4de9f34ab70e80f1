#include "base/other_stack.hpp"

#include <ucontext.h>

namespace eaves {

void run_on_stack(std::span<std::byte> stack, const std::function<void()>& work) {
  // makecontext() passes nothing but integers.
  static thread_local std::function<void()> pending;
  pending = work;
  ucontext_t caller{};
  ucontext_t callee{};
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = stack.data(), .ss_size = stack.size()};
  callee.uc_link = &caller;
  makecontext(
      &callee, [] { pending(); }, 0);
  swapcontext(&caller, &callee);
}

}  // namespace eaves
