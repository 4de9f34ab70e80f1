// One column of a view on both sides of a comparison, and what an operation makes of it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "views/compare/noise.hpp"
#include "views/compare/pairing.hpp"

namespace eaves::views {

// A smaller change is not marked as better or worse.
inline constexpr double notable_percent = 2;

// "Name", "NameA; NameB", "A unmapped; NameB" or "NameA; B unmapped".
std::string joint_name(const Both<std::optional<std::string>>& names);

// The side whose description of a row goes with an operation: B, unless the operation is A.
inline std::size_t describing_side(std::string_view operation) { return operation == "A" ? 0 : 1; }

// By how many percent of `a` a figure is worse in B: negative if better, infinite from zero.
double worsening_of(double a, double b, bool more_is_better = false);

class ComparedColumn {
 public:
  ComparedColumn(std::shared_ptr<const PairedTables> paired, std::size_t index)
      : paired_(std::move(paired)), index_(index) {}

  [[nodiscard]] const Column& of(std::size_t side) const {
    return paired_->tables[side].columns[index_];
  }
  [[nodiscard]] Cell side_cell(const Pair& pair, std::size_t side) const;
  [[nodiscard]] std::optional<double> number(const Pair& pair, std::size_t side) const;
  // Zero where the side lacks the figure.
  [[nodiscard]] Sampled sampled(const Pair& pair, std::size_t side) const;

  [[nodiscard]] Cell cell(const Pair& pair, std::string_view operation) const;
  [[nodiscard]] Mark mark(const Pair& pair, std::string_view operation) const;

  // Whether both sides have the figure, but of different parts of the source. See reshaped.hpp.
  [[nodiscard]] bool is_incomparable(const Pair& pair) const;

  // Whether the two sides of a sampled figure differ by no more than chance would make them.
  [[nodiscard]] bool within_noise(const Pair& pair) const;

  // Whether either side's figure is only a lower bound.
  [[nodiscard]] bool is_lower_bound(const Pair& pair) const;

  // As worsening_of(), if both sides have the figure and it is comparable.
  [[nodiscard]] std::optional<double> worsening(const Pair& pair) const;

 private:
  [[nodiscard]] Cell name(const Pair& pair) const;
  [[nodiscard]] Cell measure(const Pair& pair, std::string_view operation) const;

  std::shared_ptr<const PairedTables> paired_;
  std::size_t index_;
};

using ComparedColumns = std::vector<ComparedColumn>;

ComparedColumns columns_of(const std::shared_ptr<const PairedTables>& paired);

// Null if there is no column of that key.
const ComparedColumn* find_column(const ComparedColumns& columns, std::string_view key);

// The keys of the columns that pass a test, such as ComparedColumn::within_noise, in this row.
std::vector<std::string> keys_where(const ComparedColumns& columns, const Pair& pair,
                                    bool (ComparedColumn::*test)(const Pair&) const);

}  // namespace eaves::views
