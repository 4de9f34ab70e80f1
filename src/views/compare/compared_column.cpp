#include "views/compare/compared_column.hpp"

#include <algorithm>
#include <cmath>

namespace eaves::views {
namespace {

std::size_t side_of(char letter) { return letter == 'A' ? 0 : 1; }

Cell missing(std::size_t side) { return std::string(side == 0 ? "A missing" : "B missing"); }

bool is_null(const Cell& cell) { return std::holds_alternative<std::monostate>(cell); }

Cell apply(char sign, const Cell& left, const Cell& right) {
  const auto* left_count = std::get_if<std::int64_t>(&left);
  const auto* right_count = std::get_if<std::int64_t>(&right);
  if (sign == '-' && left_count && right_count) return *left_count - *right_count;
  const double x = number_in(left).value_or(0);
  const double y = number_in(right).value_or(0);
  if (sign == '-') return x - y;
  return y == 0 ? Cell(std::string("undefined")) : Cell(x / y);
}

}  // namespace

std::string joint_name(const Both<std::optional<std::string>>& names) {
  if (names[0] == names[1]) return names[0].value_or("");
  return names[0].value_or("A unmapped") + "; " + names[1].value_or("B unmapped");
}

double worsening_of(double a, double b, bool more_is_better) {
  return a == b ? 0 : 100 * (more_is_better ? a - b : b - a) / a;
}

Cell ComparedColumn::side_cell(const Pair& pair, std::size_t side) const {
  return pair.rows[side] ? of(side).cell(*pair.rows[side]) : Cell();
}

std::optional<double> ComparedColumn::number(const Pair& pair, std::size_t side) const {
  return number_in(side_cell(pair, side));
}

Sampled ComparedColumn::sampled(const Pair& pair, std::size_t side) const {
  const Column& column = of(side);
  const std::optional<std::size_t> row = pair.rows[side];
  return {number(pair, side).value_or(0), row && column.samples ? column.samples(*row) : 0,
          column.whole};
}

Cell ComparedColumn::cell(const Pair& pair, std::string_view operation) const {
  if (of(0).names != Names::nothing) return name(pair);
  if (of(0).unit != Unit::none) return measure(pair, operation);
  if (of(0).shows_change && operation.size() > 1 && pair.has_both()) {
    const Both<Cell> cells{side_cell(pair, 0), side_cell(pair, 1)};
    const auto text = [](const Cell& cell) {
      const auto* words = std::get_if<std::string>(&cell);
      return words != nullptr ? *words : "none";
    };
    return cells[0] == cells[1] ? cells[0] : text(cells[0]) + " → " + text(cells[1]);
  }
  return side_cell(pair, pair.side_for(describing_side(operation)));
}

Cell ComparedColumn::name(const Pair& pair) const {
  const auto& rows = pair.namesakes[static_cast<std::size_t>(of(0).names) - 1];
  Both<std::optional<std::string>> names;
  for (const std::size_t side : {0, 1}) {
    if (rows[side]) names[side] = std::get<std::string>(of(side).cell(*rows[side]));
  }
  return joint_name(names);
}

Cell ComparedColumn::measure(const Pair& pair, std::string_view operation) const {
  const std::size_t first = side_of(operation.front());
  const std::size_t second = side_of(operation.back());
  for (const std::size_t side : {first, second}) {
    if (!pair.rows[side]) return missing(side);
  }
  Cell left = side_cell(pair, first);
  if (first == second) return left;
  const Cell right = side_cell(pair, second);
  if (is_null(left) && is_null(right)) return {};
  if (is_null(left) || is_null(right)) return missing(is_null(left) ? first : second);
  if (is_incomparable(pair)) return std::string("not comparable");
  return apply(operation[1], left, right);
}

Mark ComparedColumn::mark(const Pair& pair, std::string_view operation) const {
  if (operation.size() == 1) {
    const std::size_t side = side_of(operation.front());
    return pair.rows[side] && of(side).mark ? of(side).mark(*pair.rows[side]) : Mark::none;
  }
  if (within_noise(pair)) return Mark::uncertain;
  const double percent = worsening(pair).value_or(0);
  return std::abs(percent) < notable_percent ? Mark::none
         : percent > 0                       ? Mark::worse
                                             : Mark::better;
}

bool ComparedColumn::is_incomparable(const Pair& pair) const {
  if (!pair.has_both() || of(0).covers == Covers::other || of(0).unit == Unit::none) return false;
  const CodeId code = paired_->tables[0].identity(*pair.rows[0]).code;
  return !paired_->partners->is_comparable(code, of(0).covers) && number(pair, 0) &&
         number(pair, 1);
}

bool ComparedColumn::is_lower_bound(const Pair& pair) const {
  return mark(pair, "A") == Mark::at_least || mark(pair, "B") == Mark::at_least;
}

bool ComparedColumn::within_noise(const Pair& pair) const {
  return of(0).samples && is_within_noise(sampled(pair, 0), sampled(pair, 1)) && worsening(pair);
}

std::optional<double> ComparedColumn::worsening(const Pair& pair) const {
  const std::optional<double> a = number(pair, 0);
  const std::optional<double> b = number(pair, 1);
  if (!a || !b || is_incomparable(pair)) return {};
  return worsening_of(*a, *b, of(0).more_is_better);
}

ComparedColumns columns_of(const std::shared_ptr<const PairedTables>& paired) {
  ComparedColumns columns;
  for (std::size_t i = 0; i < paired->tables[0].columns.size(); ++i)
    columns.emplace_back(paired, i);
  return columns;
}

const ComparedColumn* find_column(const ComparedColumns& columns, std::string_view key) {
  const auto found = std::ranges::find_if(
      columns, [&](const ComparedColumn& column) { return column.of(0).key == key; });
  return found == columns.end() ? nullptr : &*found;
}

std::vector<std::string> keys_where(const ComparedColumns& columns, const Pair& pair,
                                    bool (ComparedColumn::*test)(const Pair&) const) {
  std::vector<std::string> keys;
  for (const ComparedColumn& column : columns) {
    if ((column.*test)(pair)) keys.push_back(column.of(0).key);
  }
  return keys;
}

}  // namespace eaves::views
