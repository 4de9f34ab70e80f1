// One column of a view on both sides of a comparison, and what an operation makes of it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "views/compare/pairing.hpp"

namespace eaves::views {

// "Name", "NameA; NameB", "A unmapped; NameB" or "NameA; B unmapped".
std::string joint_name(const Both<std::optional<std::string>>& names);

class ComparedColumn {
 public:
  // Both tables have the same keys in the same order, being made by one view.
  ComparedColumn(std::shared_ptr<const Both<Table>> tables, std::size_t index)
      : tables_(std::move(tables)), index_(index) {}

  [[nodiscard]] const Column& of(std::size_t side) const {
    return (*tables_)[side].columns[index_];
  }
  [[nodiscard]] std::optional<double> number(const Pair& pair, std::size_t side) const;

  [[nodiscard]] Cell cell(const Pair& pair, std::string_view operation) const;
  [[nodiscard]] Mark mark(const Pair& pair, std::string_view operation) const;

  // Whether the two sides of a sampled figure differ by no more than chance would make them.
  [[nodiscard]] bool within_noise(const Pair& pair) const;

  // By how many percent of A the figure is worse in B: negative if better, infinite from zero.
  [[nodiscard]] std::optional<double> worsening(const Pair& pair) const;

 private:
  [[nodiscard]] Cell side_cell(const Pair& pair, std::size_t side) const;
  [[nodiscard]] Cell name(const Pair& pair) const;
  [[nodiscard]] Cell measure(const Pair& pair, std::string_view operation) const;

  std::shared_ptr<const Both<Table>> tables_;
  std::size_t index_;
};

}  // namespace eaves::views
