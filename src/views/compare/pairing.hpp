// The rows of one view of two results, paired by their identities.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "views/partners/partners.hpp"
#include "views/table.hpp"

namespace eaves::views {

struct Pair {
  Both<std::optional<std::size_t>> rows;  // at least one is there
  std::size_t id = 0;
  std::optional<std::size_t> parent;  // an id
  std::uint32_t depth = 0;
  double weight = 0;
  // For each kind of Names, this has a row of each side from which to take that name. It may lie
  // outside the pair: a function has a partner even on a rank that has none.
  std::array<Both<std::optional<std::size_t>>, 3> namesakes;

  [[nodiscard]] bool has_both() const { return rows[0] && rows[1]; }
  // The side that describes the row: the wanted one, if it has the row.
  [[nodiscard]] std::size_t side_for(std::size_t wanted) const {
    return rows[wanted] ? wanted : 1 - wanted;
  }
};

struct PairedTables {
  std::shared_ptr<const Partners> partners;
  Both<Table> tables;  // with the same keys in the same order
  // Every row of both tables once: the heaviest first, and parents before their children.
  std::vector<Pair> pairs;

  // Returns the identity of the row in B, or else of that in A.
  [[nodiscard]] Identity identity(const Pair& pair) const {
    const std::size_t side = pair.side_for(1);
    return tables[side].identity(pair.rows[side].value_or(0));
  }
  // Returns the pair's function or loop, or null if it is about none.
  [[nodiscard]] const Code* code(const Pair& pair) const {
    const CodeId id = identity(pair).code;
    return id ? &partners->model(pair.side_for(1))[id] : nullptr;
  }
  // Whether it is the row of the time that Eaves itself spent.
  [[nodiscard]] bool is_overhead(const Pair& pair) const {
    return code(pair) && code(pair)->is_overhead();
  }
};

// Unless the groupings of the two sides fit, no row has a partner.
PairedTables pair_tables(Both<Table> tables, std::shared_ptr<const Partners> partners,
                         bool groupings_fit = true);

// All pairs of two tables, with parents before their children and otherwise in the given order.
std::vector<Pair> in_preorder(const std::vector<Pair>& pairs);

}  // namespace eaves::views
