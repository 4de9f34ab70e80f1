// Finds the rows of a Table by their contents. It holds only hashes and ids, in one array: for
// large tables, std::unordered_map is several times slower, with a node in every other cache line.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/id.hpp"

namespace eaves {

template <typename... Words>
constexpr std::uint32_t hash_of(Words... words) {
  std::uint64_t hash = 0;
  ((hash = (hash ^ hash >> 32 ^ static_cast<std::uint64_t>(words)) * 0x9e3779b97f4a7c15), ...);
  return static_cast<std::uint32_t>(hash >> 32);
}

template <typename Row>
class Index {
 public:
  void reserve(std::size_t rows) {
    if (2 * rows <= entries_.size()) return;
    for (const Entry& entry :
         std::exchange(entries_, std::vector<Entry>(std::bit_ceil(2 * rows)))) {
      if (entry.id) search(entry.hash, [](Id<Row>) { return false; }) = entry;
    }
  }

  // The row with this hash that `matches`, or else the one that `add` makes.
  template <typename Matches, typename Add>
  Id<Row> intern(std::uint32_t hash, Matches matches, Add add) {
    reserve(rows_ + 1);
    Entry& entry = search(hash, matches);
    if (!entry.id) {
      entry = {hash, add()};
      ++rows_;
    }
    return entry.id;
  }

 private:
  struct Entry {
    std::uint32_t hash = 0;
    Id<Row> id;
  };

  template <typename Matches>
  Entry& search(std::uint32_t hash, Matches matches) {
    for (std::size_t i = hash;; ++i) {
      Entry& entry = entries_[i & (entries_.size() - 1)];
      if (!entry.id || (entry.hash == hash && matches(entry.id))) return entry;
    }
  }

  std::vector<Entry> entries_;
  std::size_t rows_ = 0;
};

}  // namespace eaves
