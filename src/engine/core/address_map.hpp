// A radix tree that holds one pointer for each 2^`unit_bits` bytes of the address space. Look-ups
// take no lock and call no library. Only add() needs the engine's lock.
#pragma once

#include <array>
#include <atomic>

#include "engine/core/arena.hpp"

namespace eaves::engine {

template <typename T, int unit_bits>
class AddressMap {
 public:
  using Entry = std::atomic<T*>;

  // Returns null unless add() was called for this address or for one near it.
  [[nodiscard]] Entry* find(Address address) const {
    const Inner* inner = &root_;
    for (int level = levels - 1;; --level) {
      void* child = (*inner)[index(address, level)].load(std::memory_order_acquire);
      if (child == nullptr) return nullptr;
      if (level == 1) return &(*static_cast<Leaf*>(child))[index(address, 0)];
      inner = static_cast<const Inner*>(child);
    }
  }

  void add(Arena& arena, Address address) {
    Inner* inner = &root_;
    for (int level = levels - 1; level > 1; --level)
      inner = child<Inner>(arena, *inner, address, level);
    child<Leaf>(arena, *inner, address, 1);
  }

 private:
  static constexpr int level_bits = 9;
  static constexpr int levels = 5;
  using Inner = std::array<std::atomic<void*>, 1 << level_bits>;
  using Leaf = std::array<Entry, 1 << level_bits>;

  static std::size_t index(Address address, int level) {
    return (address >> (unit_bits + level * level_bits)) % (1 << level_bits);
  }

  template <typename Node>
  static Node* child(Arena& arena, Inner& parent, Address address, int level) {
    std::atomic<void*>& slot = parent[index(address, level)];
    if (slot == nullptr) slot = &arena.add<Node>();
    return static_cast<Node*>(slot.load());
  }

  Inner root_{};
};

}  // namespace eaves::engine
