// Tells the compiler which way a condition on the fast path tends to go, so that the common case
// runs straight through and keeps its values in registers. Unlike [[likely]], a hint that a
// function returns reaches the branches of its callers.
#pragma once

namespace eaves::engine {

[[gnu::always_inline]] constexpr bool usually(bool condition) {
  return __builtin_expect_with_probability(static_cast<long>(condition), 1, 0.999) != 0;
}
[[gnu::always_inline]] constexpr bool rarely(bool condition) { return !usually(!condition); }

}  // namespace eaves::engine
