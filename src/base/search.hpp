// Binary searches without branches. In an array that fits the processor's caches, such as the
// blocks of one function, they are several times as fast as the standard ones, which mispredict
// every other step. They call no library.
#pragma once

#include <cstddef>
#include <functional>
#include <iterator>

namespace eaves {

// Returns the first item for which `is_before` is false. No later item may make it true.
template <typename Items, typename Test>
auto first_not_before(Items&& items, Test is_before) {
  auto first = std::begin(items);
  std::ptrdiff_t left = std::end(items) - first;
  for (; left > 1; left -= left / 2)
    first += left / 2 & -static_cast<std::ptrdiff_t>(is_before(first[left / 2 - 1]));
  return first + (left == 1 && is_before(*first) ? 1 : 0);
}

// The same as std::ranges::lower_bound.
template <typename Items, typename Key, typename KeyOf = std::identity>
auto first_from(Items&& items, Key key, KeyOf key_of = {}) {
  return first_not_before(items, [&](const auto& item) { return std::invoke(key_of, item) < key; });
}

// The same as std::ranges::upper_bound.
template <typename Items, typename Key, typename KeyOf = std::identity>
auto first_after(Items&& items, Key key, KeyOf key_of = {}) {
  return first_not_before(items,
                          [&](const auto& item) { return std::invoke(key_of, item) <= key; });
}

}  // namespace eaves
