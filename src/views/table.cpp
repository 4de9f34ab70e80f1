#include "views/table.hpp"

#include <algorithm>
#include <numeric>

namespace eaves::views {

std::optional<double> number_in(const Cell& cell) {
  if (const auto* count = std::get_if<std::int64_t>(&cell)) return static_cast<double>(*count);
  if (const auto* number = std::get_if<double>(&cell)) return *number;
  return {};
}

Column& Column::shown(std::string text_title, int text_priority) {
  title = std::move(text_title);
  priority = text_priority;
  return *this;
}

const Column* Table::find(std::string_view key) const {
  const auto found = std::ranges::find(columns, key, &Column::key);
  return found == columns.end() ? nullptr : &*found;
}

std::vector<std::size_t> Table::top_rows() const {
  std::vector<std::size_t> rows(std::min(top, size));
  std::iota(rows.begin(), rows.end(), 0);
  if (!weight) return rows;

  std::vector<std::pair<double, std::size_t>> heaviest(size);
  for (std::size_t row = 0; row < size; ++row) heaviest[row] = {-weight(row), row};
  std::ranges::partial_sort(heaviest, heaviest.begin() + std::ssize(rows));
  while (rows.size() > 1 && -heaviest[rows.back()].first < least_weight) rows.pop_back();
  for (std::size_t& row : rows) row = heaviest[row].second;
  std::ranges::sort(rows);
  return rows;
}

void cover_from(Table& table, std::size_t first, Covers covers) {
  for (; first < table.columns.size(); ++first) table.columns[first].covers = covers;
}

Table subset(const Table& table, std::vector<std::size_t> rows) {
  Table part = table;
  part.size = rows.size();
  const auto chosen = std::make_shared<const std::vector<std::size_t>>(std::move(rows));
  const auto redirect = [&]<typename T>(PerRow<T>& get) {
    if (get) get = [chosen, whole = get](std::size_t row) { return whole((*chosen)[row]); };
  };
  for (Column& column : part.columns) {
    redirect(column.cell);
    redirect(column.samples);
    redirect(column.mark);
  }
  redirect(part.label);
  redirect(part.depth);
  redirect(part.weight);
  part.identity = nullptr;  // it names rows by their old numbers
  return part;
}

Table rows_where(const Table& table, const PerRow<bool>& keep) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table.size; ++row) {
    if (keep(row)) rows.push_back(row);
  }
  return subset(table, std::move(rows));
}

}  // namespace eaves::views
