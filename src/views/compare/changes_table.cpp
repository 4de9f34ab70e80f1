#include "views/compare/changes_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <tuple>

namespace eaves::views {
namespace {

constexpr int main_priority = 9;
constexpr int count_side_priority = 7;  // the two sides of a count give way sooner than times do

// One of View::measures that the results have.
struct Measure {
  const ComparedColumn* column;
  double peak;  // its greatest value on either side
};

double peak_of(const Comparison& comparison, const ComparedColumn& column,
               const std::vector<Pair>& pairs) {
  double peak = 0;
  for (const Pair& pair : pairs) {
    if (comparison.paired().is_overhead(pair)) continue;
    for (const std::size_t side : {0, 1}) {
      peak = std::max(peak, std::abs(column.number(pair, side).value_or(0)));
    }
  }
  return peak;
}

std::vector<Measure> measures_in(const Comparison& comparison) {
  std::vector<Measure> measures;
  for (const std::string_view key : comparison.view().measures) {
    const ComparedColumn* column = find_column(comparison.columns(), key);
    const double peak = column ? peak_of(comparison, *column, comparison.pairs()) : 0;
    if (peak > 0) measures.push_back({column, peak});
  }
  return measures;
}

// How much a row changed, for sorting: whether a description such as its stride changed; then by
// how much its time did, beyond the noise; then by how much any count did; then by its weight.
using Change = std::tuple<double, double, double, double>;

Change change_of(const Comparison& comparison, const std::vector<Measure>& measures,
                 const Pair& pair) {
  auto [described, timed, counted, weight] = Change{0, 0, 0, pair.weight};
  if (comparison.paired().is_overhead(pair)) return {};
  for (const ComparedColumn& column : comparison.columns()) {
    // The limit of a small row can change by chance, so it does not move that row up.
    if (column.of(0).shows_change && column.of(0).covers != Covers::dot && pair.has_both() &&
        column.side_cell(pair, 0) != column.side_cell(pair, 1)) {
      described = pair.weight;
    }
  }
  for (const auto& [column, peak] : measures) {
    if (column->is_incomparable(pair)) {
      counted = std::max(counted, pair.weight);  // it changed, though not by a known amount
      continue;
    }
    const Sampled a = column->sampled(pair, 0);
    const Sampled b = column->sampled(pair, 1);
    const double share = std::abs(b.value - a.value) / peak;
    if (!column->of(0).samples) {
      counted = std::max(counted, share);
    } else if (!is_within_noise(a, b)) {
      timed = share;
    } else {
      weight = std::max(weight, share);
    }
  }
  return {described, timed, counted, weight};
}

// The weight of each pair becomes its rank. In a tree, a context ranks as high as the greatest
// change beneath it, so that the path to that change is shown.
std::vector<Pair> by_change(const Comparison& comparison, const std::vector<Measure>& measures) {
  std::vector<Pair> pairs = comparison.pairs();
  std::vector<Change> changes(comparison.paired().pairs.size());
  for (auto pair = pairs.rbegin(); pair != pairs.rend(); ++pair) {
    Change& change = changes[pair->id];
    change = std::max(change, change_of(comparison, measures, *pair));
    if (comparison.is_tree() && pair->parent) {
      changes[*pair->parent] = std::max(changes[*pair->parent], change);
    }
  }
  std::ranges::stable_sort(pairs, std::greater{},
                           [&](const Pair& pair) { return changes[pair.id]; });
  for (std::size_t i = 0; i < pairs.size(); ++i)
    pairs[i].weight = static_cast<double>(pairs.size() - i);
  return comparison.is_tree() ? in_preorder(pairs) : pairs;
}

// A ratio of two zeros is left blank, and so is a figure that the row's remark calls incomparable.
void plain_cells(Column& column, const TableOf<Pair>& table, const ComparedColumn& both,
                 std::string_view operation) {
  const bool is_ratio = operation[1] == '/';
  const std::size_t divisor = operation.back() == 'A' ? 0 : 1;
  column.cell = [=, cell = column.cell, pair_at = table.each(std::identity{})](std::size_t row) {
    const Pair pair = pair_at(row);
    if (both.is_incomparable(pair)) return Cell();
    if (!is_ratio || both.number(pair, divisor) != 0.0 || !both.number(pair, 1 - divisor))
      return cell(row);
    if (both.number(pair, 1 - divisor) == 0.0) return Cell();
    return Cell(std::string(divisor == 0 ? "from 0" : "to 0"));
  };
}

// "loop at a.c:15; loop at a.c:21" becomes "loop at a.c:15; 21", which is less often cut.
std::string with_one_file(const std::string& joint) {
  const std::size_t middle = joint.find("; ");
  if (middle == std::string::npos) return joint;
  const std::size_t line = joint.find_last_not_of("0123456789", middle - 1) + 1;
  const std::string_view file = std::string_view(joint).substr(0, line);
  const std::string_view second = std::string_view(joint).substr(middle + 2);
  if (line == middle || !file.ends_with(':') || !second.starts_with(file)) return joint;
  return joint.substr(0, middle + 2).append(second.substr(line));
}

// Shows a column that the view leaves to CSV and JSON.
void show_after_all(Column& column) {
  if (column.priority > 0) return;
  std::string title = capitalised(column.key);
  std::ranges::replace(title, '_', ' ');
  column.shown(std::move(title), main_priority).place = 0;
}

void add_sides(TableOf<Pair>& table, const ComparedColumn& both, const Column& main) {
  std::vector<Column> sides;
  for (const std::size_t side : {0, 1}) {
    sides.push_back(
        {.cell = table.each([both, side](const Pair& pair) { return both.side_cell(pair, side); }),
         .unit = both.of(0).unit,
         .title = fmt::format("{} in {}", both.of(0).unit == Unit::seconds ? "Time" : main.title,
                              side_names[side]),
         .priority = both.of(0).unit == Unit::seconds ? main_priority : count_side_priority,
         .place = main.place});
  }
  table.columns.insert(table.columns.begin(), sides.begin(), sides.end());
}

}  // namespace

Table changes_table(const Comparison& comparison, std::string_view operation) {
  if (operation.size() == 1) return comparison.table(comparison.pairs(), operation);
  const std::vector<Measure> measures = measures_in(comparison);
  TableOf<Pair> table = comparison.table(by_change(comparison, measures), operation);
  std::vector<Pair> shown;
  for (const std::size_t row : table.top_rows()) shown.push_back(table.rows()[row]);

  const ComparedColumns& columns = comparison.columns();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].of(0).unit == Unit::none) continue;
    if (peak_of(comparison, columns[i], shown) == 0) table.columns[i].priority = 0;
    plain_cells(table.columns[i], table, columns[i], operation);
  }
  const auto first = std::ranges::find_if(measures, [&](const Measure& measure) {
    return peak_of(comparison, *measure.column, shown) > 0;
  });
  if (first != measures.end()) {
    Column& main = table.columns[first->column - columns.data()];
    show_after_all(main);
    main.priority = main_priority;
    add_sides(table, *first->column, main);
  }
  table.label = [columns, label = table.label,
                 pair_at = table.each(std::identity{})](std::size_t row) {
    Label text = label(row);
    text.name = with_one_file(text.name);
    if (!keys_where(columns, pair_at(row), &ComparedColumn::is_incomparable).empty()) {
      text.remark = "self values are not comparable, as inner loops or inlined calls came or went";
    }
    return text;
  };
  return table;
}

std::string capitalised(std::string_view text) {
  std::string word(text);
  word.front() = static_cast<char>(std::toupper(word.front()));
  return word;
}

}  // namespace eaves::views
