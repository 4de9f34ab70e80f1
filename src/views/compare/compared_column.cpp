#include "views/compare/compared_column.hpp"

#include <algorithm>
#include <cmath>

namespace eaves::views {
namespace {

// A difference of this many standard deviations arises by chance once in twenty.
constexpr double noise_deviations = 2;
// A smaller change is not worth a colour.
constexpr double notable_percent = 2;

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

Cell ComparedColumn::side_cell(const Pair& pair, std::size_t side) const {
  return pair.rows[side] ? of(side).cell(*pair.rows[side]) : Cell();
}

std::optional<double> ComparedColumn::number(const Pair& pair, std::size_t side) const {
  return number_in(side_cell(pair, side));
}

Cell ComparedColumn::cell(const Pair& pair, std::string_view operation) const {
  if (of(0).names != Names::nothing) return name(pair);
  if (of(0).unit != Unit::none) return measure(pair, operation);
  const std::size_t preferred = operation == "A" ? 0 : 1;
  return side_cell(pair, pair.rows[preferred] ? preferred : 1 - preferred);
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

bool ComparedColumn::within_noise(const Pair& pair) const {
  const std::optional<double> a = number(pair, 0);
  const std::optional<double> b = number(pair, 1);
  if (!a || !b || !of(0).samples || (*a == 0 && *b == 0)) return false;
  // A figure from n samples is off by one part in the root of n. One from none is zero, and adds
  // nothing to the doubt about the other.
  const auto variance = [&](double value, std::size_t side) {
    return value * value /
           static_cast<double>(std::max<std::int64_t>(of(side).samples(*pair.rows[side]), 1));
  };
  return std::abs(*b - *a) <= noise_deviations * std::sqrt(variance(*a, 0) + variance(*b, 1));
}

std::optional<double> ComparedColumn::worsening(const Pair& pair) const {
  const std::optional<double> a = number(pair, 0);
  const std::optional<double> b = number(pair, 1);
  if (!a || !b) return {};
  if (*a == *b) return 0;
  return 100 * (of(0).more_is_better ? *a - *b : *b - *a) / *a;
}

}  // namespace eaves::views
