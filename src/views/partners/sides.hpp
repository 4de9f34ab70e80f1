// The two sides of a comparison, A and B, and ways to bring their items together.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <type_traits>
#include <vector>

#include "views/model/model.hpp"

namespace eaves::views {

// Holds a value for A and then one for B.
template <typename T>
using Both = std::array<T, 2>;

using Models = Both<const Model*>;

inline constexpr Both<std::string_view> side_names{"A", "B"};

// Names a function, a line or the like in terms that both sides share: partners have equal keys.
using SharedKey = std::uint64_t;
// This bit is set in the key of an item of B that has no partner.
inline constexpr SharedKey only_in_b = SharedKey{1} << 63;

// The items of both sides, in their order, under each value of `key(side, item)`.
template <typename Item, typename Key>
auto by_key(const Both<std::vector<Item>>& items, Key key) {
  std::map<std::decay_t<decltype(key(std::size_t{}, items[0].front()))>, Both<std::vector<Item>>>
      groups;
  for (const std::size_t side : {0, 1}) {
    for (const Item& item : items[side]) groups[key(side, item)][side].push_back(item);
  }
  return groups;
}

template <typename Item>
bool is_one_each(const Both<std::vector<Item>>& items) {
  return items[0].size() == 1 && items[1].size() == 1;
}

// Calls `pair(of_a, of_b)` for each key that exactly one item of each side has.
template <typename Item, typename Key, typename Pair>
void pair_unique(const Both<std::vector<Item>>& items, Key key, Pair pair) {
  for (const auto& [value, group] : by_key(items, key)) {
    if (is_one_each(group)) pair(group[0].front(), group[1].front());
  }
}

// Calls `pair(of_a, of_b)` for the first of each side, the second and so on, if the sides have
// equally many.
template <typename Item, typename Pair>
void pair_in_order(const Both<std::vector<Item>>& items, Pair pair) {
  if (items[0].size() != items[1].size()) return;
  for (std::size_t i = 0; i < items[0].size(); ++i) pair(items[0][i], items[1][i]);
}

// The share of their items that two sets have in common, from 0 to 1: Dice's coefficient.
template <typename Item>
double similarity_of(const std::set<Item>& a, const std::set<Item>& b) {
  const auto common = std::ranges::count_if(a, [&](const Item& item) { return b.contains(item); });
  return common == 0 ? 0
                     : 2 * static_cast<double>(common) / static_cast<double>(a.size() + b.size());
}

// Whether two functions or loops lie in the very same binary, so that their lines and addresses
// mean the same.
inline bool is_same_build(const Models& models, const Both<CodeId>& codes) {
  const auto build_of = [&](std::size_t side) {
    const profile::ModuleId module = (*models[side])[codes[side]].module;
    return module ? std::string_view(models[side]->modules[module].build_id) : std::string_view();
  };
  return !build_of(0).empty() && build_of(0) == build_of(1);
}

// A one-to-one relation between some codes of A and some of B.
class CodePairs {
 public:
  explicit CodePairs(const Models& models)
      : partners_{Row(models[0]->codes.size()), Row(models[1]->codes.size())} {}

  // Does nothing if either has a partner already.
  void pair(CodeId in_a, CodeId in_b) {
    if (partners_[0][in_a] || partners_[1][in_b]) return;
    partners_[0][in_a] = in_b;
    partners_[1][in_b] = in_a;
  }

  [[nodiscard]] CodeId partner(std::size_t side, CodeId code) const {
    return partners_[side][code];
  }

  [[nodiscard]] SharedKey key(std::size_t side, CodeId code) const {
    if (side == 0 || !code) return code.index;
    return partners_[1][code] ? partners_[1][code].index : code.index | only_in_b;
  }

 private:
  using Row = eaves::Table<CodeId, Code>;

  Both<Row> partners_;
};

}  // namespace eaves::views
