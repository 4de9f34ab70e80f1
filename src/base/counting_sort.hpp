#pragma once

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace eaves {

// A stable sort by a key below `keys`, in linear time. Returns where the items of each key end.
template <typename Item, typename Key>
std::vector<std::uint32_t> counting_sort(std::vector<Item>& items, std::size_t keys, Key key) {
  std::vector<std::uint32_t> places(keys);
  for (const Item& item : items) ++places[key(item)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), std::uint32_t{0});
  std::vector<Item> sorted(items.size());
  for (const Item& item : items) sorted[places[key(item)]++] = item;
  items = std::move(sorted);
  return places;
}

}  // namespace eaves
