#include "views/compare/pairing.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace eaves::views {
namespace {

using Rows = Both<std::optional<std::size_t>>;

// What a row is about, in terms that the two sides share. In the order of Names.
using PairingKey = std::array<std::uint64_t, 3>;

constexpr std::uint64_t only_in_b = std::uint64_t{1} << 63;

std::vector<PairingKey> subjects_of(const std::vector<Identity>& identities, bool is_b,
                                    const std::optional<eaves::Table<CodeId, Code>>& partners) {
  std::vector<PairingKey> subjects;
  for (const Identity& row : identities) {
    PairingKey subject{row.code.index, row.position[0], row.position[1]};
    if (is_b && !partners) {
      for (std::uint64_t& part : subject) part |= only_in_b;
    } else if (is_b && row.code) {
      const CodeId partner = (*partners)[row.code];
      subject[0] = partner ? partner.index : row.code.index | only_in_b;
    }
    subjects.push_back(subject);
  }
  return subjects;
}

// For each row, how many of its siblings with the same subject come before it.
std::vector<std::size_t> ordinals_of(const std::vector<Identity>& identities,
                                     const std::vector<PairingKey>& subjects) {
  const auto kin = [&](std::size_t row) { return std::tie(identities[row].parent, subjects[row]); };
  std::vector<std::size_t> rows(identities.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::stable_sort(
      rows, {}, [&](std::size_t row) { return std::pair(kin(row), identities[row].order); });
  std::vector<std::size_t> ordinals(rows.size());
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (kin(rows[i]) == kin(rows[i - 1])) ordinals[rows[i]] = ordinals[rows[i - 1]] + 1;
  }
  return ordinals;
}

class Pairer {
 public:
  void add_side(std::size_t side, const Table& table,
                const std::optional<eaves::Table<CodeId, Code>>& partners) {
    std::vector<Identity> identities;
    for (std::size_t row = 0; row < table.size; ++row) identities.push_back(table.identity(row));
    const std::vector<PairingKey> subjects = subjects_of(identities, side == 1, partners);
    const std::vector<std::size_t> ordinals = ordinals_of(identities, subjects);

    std::vector<std::size_t> pair_of(table.size);
    for (std::size_t row = 0; row < table.size; ++row) {
      std::optional<std::size_t> parent = identities[row].parent;
      if (parent) parent = pair_of[*parent];
      const auto [known, is_new] =
          ids_.try_emplace({parent, subjects[row], ordinals[row]}, pairs_.size());
      if (is_new) {
        pairs_.push_back({.id = known->second,
                          .parent = parent,
                          .depth = parent ? pairs_[*parent].depth + 1 : 0});
        subjects_.push_back(subjects[row]);
      }
      Pair& pair = pairs_[pair_of[row] = known->second];
      pair.rows[side] = row;
      if (table.weight) pair.weight = std::max(pair.weight, table.weight(row));
      for (std::size_t part = 0; part < bearers_.size(); ++part) {
        bearers_[part][subjects[row][part]][side] = row;
      }
    }
  }

  // In a tree, a context without a partner is unmapped, whatever its function does elsewhere.
  std::vector<Pair> finish(bool is_tree) && {
    for (Pair& pair : pairs_) {
      for (std::size_t part = 0; part < bearers_.size(); ++part) {
        pair.namesakes[part] = is_tree ? pair.rows : bearers_[part][subjects_[pair.id][part]];
      }
      // A row that is about no function, such as a pair of ranks, shares its label with none.
      if (subjects_[pair.id][0] == CodeId::none) pair.namesakes[0] = pair.rows;
    }
    std::vector<std::vector<std::size_t>> children(pairs_.size() + 1);  // the roots come last
    for (const std::size_t id : lightest_first(is_tree)) {
      children[pairs_[id].parent.value_or(pairs_.size())].push_back(id);
    }
    std::vector<Pair> ordered;
    for (std::vector<std::size_t> waiting = children.back(); !waiting.empty();) {
      ordered.push_back(pairs_[waiting.back()]);
      waiting.pop_back();
      const std::vector<std::size_t>& next = children[ordered.back().id];
      waiting.insert(waiting.end(), next.begin(), next.end());
    }
    return ordered;
  }

 private:
  // Outside a tree, the rows of one function stay together, in the order of their positions.
  [[nodiscard]] std::vector<std::size_t> lightest_first(bool is_tree) const {
    std::map<std::uint64_t, double> heaviest;
    for (const Pair& pair : pairs_) {
      double& weight = heaviest[subjects_[pair.id][0]];
      weight = std::max(weight, pair.weight);
    }
    std::vector<double> weights;
    for (const Pair& pair : pairs_)
      weights.push_back(is_tree ? pair.weight : heaviest[subjects_[pair.id][0]]);
    std::vector<std::size_t> ids(pairs_.size());
    std::iota(ids.begin(), ids.end(), 0);
    std::ranges::sort(ids, std::greater{},
                      [&](std::size_t id) { return std::tuple(-weights[id], subjects_[id], id); });
    return ids;
  }

  std::vector<Pair> pairs_;
  std::vector<PairingKey> subjects_;  // of each pair
  std::map<std::tuple<std::optional<std::size_t>, PairingKey, std::size_t>, std::size_t> ids_;
  std::array<std::map<std::uint64_t, Rows>, 3> bearers_;
};

}  // namespace

std::vector<Pair> pair_rows(const Both<Table>& tables,
                            const std::optional<eaves::Table<CodeId, Code>>& partners) {
  Pairer pairer;
  for (std::size_t side = 0; side < tables.size(); ++side)
    pairer.add_side(side, tables[side], partners);
  return std::move(pairer).finish(tables[0].depth != nullptr);
}

}  // namespace eaves::views
