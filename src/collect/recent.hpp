// Remembers recent answers to a question that keeps coming back. An answer may be forgotten at any
// time, so that the table stays small enough for the processor's cache.
#pragma once

#include <array>
#include <cstdint>
#include <tuple>
#include <vector>

#include "base/index.hpp"

namespace eaves::collect {

template <std::size_t Words, typename Value>
class Recent {
 public:
  using Key = std::array<std::uint64_t, Words>;

  // `size` is a power of two.
  explicit Recent(std::size_t size) : entries_(size) {}

  template <typename Compute>
  Value get(const Key& key, Compute compute) {
    Entry& entry = entries_[std::apply([](auto... words) { return hash_of(words...); }, key) &
                            (entries_.size() - 1)];
    bool is_known = entry.is_used;
    for (std::size_t i = 0; i < Words; ++i) is_known &= entry.key[i] == key[i];
    if (!is_known) entry = {key, compute(), true};
    return entry.value;
  }

 private:
  struct Entry {
    Key key;
    Value value;
    bool is_used;
  };
  std::vector<Entry> entries_;
};

}  // namespace eaves::collect
