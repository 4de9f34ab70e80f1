// A bump allocator for small objects that last as long as the process. Objects that are made at
// about the same time lie together, whatever their types. Callers hold the engine's lock.
#pragma once

#include <algorithm>
#include <cstddef>
#include <new>
#include <utility>

#include "engine/core/kernel.hpp"

namespace eaves::engine {

class Arena {
 public:
  // Whether `bytes` can be allocated without calling the C library, as the fast path requires.
  [[nodiscard]] bool has_room(std::size_t bytes) const { return bytes <= free_.size(); }

  template <typename T, typename... Args>
  T& add(Args&&... args) {
    return *new (take(sizeof(T))) T{std::forward<Args>(args)...};
  }

  template <typename T>
  T* zeros(std::size_t count) {
    auto* first = static_cast<T*>(take(count * sizeof(T)));
    for (std::size_t i = 0; i < count; ++i) first[i] = 0;
    return first;
  }

 private:
  void* take(std::size_t bytes) {
    bytes = align_up(bytes, alignof(void*));
    if (!has_room(bytes)) grow(bytes);
    return pointer_to(std::exchange(free_.begin, free_.begin + bytes));
  }

  [[gnu::noinline]] void grow(std::size_t bytes) {
    constexpr std::size_t chunk_bytes = 256 * kib;
    const std::size_t size = std::max(bytes, chunk_bytes);
    free_.begin = word(operator new(size));
    free_.end = free_.begin + size;
  }

  Range free_;
};

}  // namespace eaves::engine
