// The rows of one view of two results, paired by their identities.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "views/model.hpp"
#include "views/table.hpp"

namespace eaves::views {

// Of A, then of B.
template <typename T>
using Both = std::array<T, 2>;

struct Pair {
  Both<std::optional<std::size_t>> rows;  // at least one is there
  std::size_t id = 0;
  std::optional<std::size_t> parent;  // an id
  std::uint32_t depth = 0;
  double weight = 0;
  // For each kind of Names, a row of each side that bears the name, though it may be another row:
  // a function has a partner even on a rank that has none.
  std::array<Both<std::optional<std::size_t>>, 3> namesakes;
};

// Every row of both tables once: the heaviest first, and parents before their children. `partners`
// is from partners_in(); without it, no row has a partner.
std::vector<Pair> pair_rows(const Both<Table>& tables,
                            const std::optional<eaves::Table<CodeId, Code>>& partners);

}  // namespace eaves::views
