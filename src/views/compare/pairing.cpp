#include "views/compare/pairing.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace eaves::views {
namespace {

using Rows = Both<std::optional<std::size_t>>;

// What a row is about, in the order of Names.
using PairingKey = std::array<SharedKey, 3>;

// A view may have more columns for one result, as with --access. The other gets them empty.
Both<Table> with_same_columns(Both<Table> tables) {
  const std::size_t wider = tables[1].columns.size() > tables[0].columns.size() ? 1 : 0;
  Table& narrow = tables[1 - wider];
  std::vector<Column> columns;
  for (const Column& column : tables[wider].columns) {
    const Column* own = narrow.find(column.key);
    columns.push_back(own ? *own
                          : Column{.key = column.key,
                                   .cell = [](std::size_t) { return Cell(); },
                                   .unit = column.unit});
  }
  narrow.columns = std::move(columns);
  return tables;
}

class Pairer {
 public:
  Pairer(const Partners& partners, bool groupings_fit)
      : partners_(partners), groupings_fit_(groupings_fit) {}

  void add_side(std::size_t side, const Table& table) {
    std::vector<std::size_t> pair_of(table.size);
    for (std::size_t row = 0; row < table.size; ++row) {
      const Identity identity = table.identity(row);
      PairingKey subject{partners_.subject(side, identity), identity.position[0],
                         identity.position[1]};
      if (side == 1 && !groupings_fit_) {
        subject[0] = identity.code.index;
        for (SharedKey& part : subject) part |= only_in_b;
      }
      std::optional<std::size_t> parent = identity.parent;
      if (parent) parent = pair_of[*parent];

      Pair& pair = free_pair(side, parent, subject, partners_.site(side, identity));
      pair_of[row] = pair.id;
      pair.rows[side] = row;
      if (table.weight) pair.weight = std::max(pair.weight, table.weight(row));
      // A context or an access without a partner is unmapped, whatever its function does elsewhere.
      // So is a row that is about no function, such as a pair of ranks.
      stands_alone_[pair.id] = identity.context || identity.access || !identity.code;
      for (std::size_t part = 0; part < bearers_.size(); ++part) {
        bearers_[part][subject[part]][side] = row;
      }
    }
  }

  // Outside a tree, the rows of one function stay together, in the order of their positions.
  std::vector<Pair> finish(bool is_tree) && {
    std::map<SharedKey, double> heaviest;
    for (Pair& pair : pairs_) {
      for (std::size_t part = 0; part < bearers_.size(); ++part) {
        pair.namesakes[part] = bearers_[part][subjects_[pair.id][part]];
      }
      if (stands_alone_[pair.id]) pair.namesakes[0] = pair.rows;
      double& weight = heaviest[subjects_[pair.id][0]];
      weight = std::max(weight, pair.weight);
    }
    std::vector<std::tuple<double, PairingKey, std::size_t>> order;
    for (const Pair& pair : pairs_) {
      const PairingKey& subject = subjects_[pair.id];
      order.emplace_back(is_tree ? -pair.weight : -heaviest[subject[0]], subject, pair.id);
    }
    std::ranges::sort(order);
    std::vector<Pair> sorted;
    sorted.reserve(order.size());
    for (const auto& [weight, subject, id] : order) sorted.push_back(pairs_[id]);
    return in_preorder(sorted);
  }

 private:
  // A function that is both inlined and called at one place has two rows with the same keys.
  Pair& free_pair(std::size_t side, std::optional<std::size_t> parent, const PairingKey& subject,
                  SharedKey site) {
    for (std::size_t ordinal = 0;; ++ordinal) {
      const auto [known, is_new] =
          ids_.try_emplace({parent, subject, site, ordinal}, pairs_.size());
      if (is_new) {
        pairs_.push_back({.id = known->second,
                          .parent = parent,
                          .depth = parent ? pairs_[*parent].depth + 1 : 0});
        subjects_.push_back(subject);
        stands_alone_.push_back(false);
      }
      if (!pairs_[known->second].rows[side]) return pairs_[known->second];
    }
  }

  const Partners& partners_;
  bool groupings_fit_;
  std::vector<Pair> pairs_;
  std::vector<PairingKey> subjects_;  // of each pair
  std::vector<bool> stands_alone_;    // of each pair
  std::map<std::tuple<std::optional<std::size_t>, PairingKey, SharedKey, std::size_t>, std::size_t>
      ids_;
  std::array<std::map<SharedKey, Rows>, 3> bearers_;
};

}  // namespace

PairedTables pair_tables(Both<Table> tables, std::shared_ptr<const Partners> partners,
                         bool groupings_fit) {
  Pairer pairer(*partners, groupings_fit);
  for (const std::size_t side : {0, 1}) pairer.add_side(side, tables[side]);
  std::vector<Pair> pairs = std::move(pairer).finish(tables[0].depth != nullptr);
  return {std::move(partners), with_same_columns(std::move(tables)), std::move(pairs)};
}

std::vector<Pair> in_preorder(const std::vector<Pair>& pairs) {
  std::vector<std::vector<const Pair*>> children(pairs.size());
  std::vector<const Pair*> waiting;
  for (auto pair = pairs.rbegin(); pair != pairs.rend(); ++pair) {
    (pair->parent ? children[*pair->parent] : waiting).push_back(&*pair);
  }
  std::vector<Pair> ordered;
  ordered.reserve(pairs.size());
  while (!waiting.empty()) {
    ordered.push_back(*waiting.back());
    waiting.pop_back();
    const std::vector<const Pair*>& next = children[ordered.back().id];
    waiting.insert(waiting.end(), next.begin(), next.end());
  }
  return ordered;
}

}  // namespace eaves::views
