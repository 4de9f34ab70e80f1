// Memory that nobody has touched, to measure with. Huge pages, where the system gives them, spare
// the TLB and fill a cache's sets evenly.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "base/error.hpp"

namespace eaves::machine {

inline constexpr std::size_t huge_page_bytes = 2 << 20;

class FreshPages {
 public:
  enum class Size : std::uint8_t { small, huge };

  explicit FreshPages(std::size_t bytes, Size size = Size::huge)
      : size_(bytes + 2 * huge_page_bytes),
        mapping_(mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (mapping_ == MAP_FAILED) fail_with_errno("cannot allocate memory to measure the roofs");
    madvise(mapping_, size_, size == Size::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    const std::size_t padding = -reinterpret_cast<std::uintptr_t>(mapping_) % huge_page_bytes;
    data_ = {static_cast<std::byte*>(mapping_) + padding, bytes};
  }
  FreshPages(FreshPages&& other) noexcept
      : size_(other.size_), mapping_(std::exchange(other.mapping_, nullptr)), data_(other.data_) {}
  ~FreshPages() {
    if (mapping_) munmap(mapping_, size_);
  }

  [[nodiscard]] std::span<std::byte> data() const { return data_; }

 private:
  std::size_t size_;
  void* mapping_;
  std::span<std::byte> data_;
};

}  // namespace eaves::machine
