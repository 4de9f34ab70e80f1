// A sequence that only grows and never moves its elements. One writer appends under the engine's
// lock; anyone may read what has been appended, a signal handler too.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace eaves::engine {

template <typename T>
class Pool {
 public:
  [[nodiscard]] std::uint32_t size() const { return size_.load(std::memory_order_acquire); }

  T& operator[](std::uint32_t index) const { return chunks_[index / per_chunk][index % per_chunk]; }

  template <typename... Args>
  T& add(Args&&... args) {
    const std::uint32_t index = size();
    T*& chunk = chunks_.at(index / per_chunk);
    if (index == capacity_) {
      chunk = std::allocator<T>().allocate(per_chunk);
      capacity_ += per_chunk;
    }
    T* added = new (chunk + index % per_chunk) T{std::forward<Args>(args)...};
    size_.store(index + 1, std::memory_order_release);
    return *added;
  }

  // No thread may be reading the pool. The elements' destructors do not run.
  void clear() { size_ = 0; }

 private:
  static constexpr std::uint32_t per_chunk = 1 << 11;

  std::atomic<std::uint32_t> size_ = 0;
  std::uint32_t capacity_ = 0;
  std::array<T*, 1 << 14> chunks_;
};

}  // namespace eaves::engine
