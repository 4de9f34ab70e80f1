#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "render/labels.hpp"
#include "render/names.hpp"
#include "render/text.hpp"
#include "render/utf8.hpp"

namespace eaves::render {
namespace {

using views::Cell;
using views::Column;
using views::Mark;
using views::Table;
using views::Unit;

constexpr std::size_t margin = 2;
constexpr std::size_t gap = 2;
constexpr std::size_t widest_text_cell = 32;
constexpr std::size_t least_name_width = 20;  // that indentation leaves
// A column of names is narrowed to these widths: before a figure is dropped, and at worst.
constexpr std::size_t narrow_name_cell = 16;
constexpr std::size_t narrowest_name_cell = 10;
constexpr std::size_t least_file_width = 10;  // in a cell, before its start is cut off
constexpr double negligible_share = 0.005;    // of the whole program
constexpr int main_priority = 9;
constexpr int minor_priority = 3;  // up to this, a column gives way to long labels sooner

struct PrintedCell {
  std::string text;
  Style style = Style::plain;
};

struct PrintedColumn {
  const Column* column;
  std::vector<PrintedCell> cells;
  std::size_t width = 0;
  std::size_t cut = 0;  // by how much it is to be narrowed
  bool has_values = false;
  bool has_doubts = false;
  bool is_text = true;
  bool is_needed = false;  // to tell rows apart
};

std::string fitted_cell(std::string_view text, const Column& column, std::size_t width) {
  const std::string shorter = shorten_places(printable(text), width, least_file_width);
  return (column.keeps_end ? cut_start : cut_end)(shorter, width);
}

PrintedColumn print(const Column& column, const std::vector<PrintedLabel>& rows,
                    std::size_t most_width = widest_text_cell) {
  PrintedColumn printed{.column = &column, .width = width_of(column.title)};
  for (const PrintedLabel& label : rows) {
    const std::size_t row = label.row;
    const Cell cell = column.cell(row);
    const std::optional<double> number = views::number_in(cell);
    const Mark mark = number && column.mark ? column.mark(row) : Mark::none;
    const auto* text = std::get_if<std::string>(&cell);
    PrintedCell out{text ? fitted_cell(*text, column, most_width) : cell_text(cell, column)};
    if (mark == Mark::uncertain) out = {'~' + out.text, Style::warning};
    if (mark == Mark::at_least) out.text = "≥" + out.text;
    if (mark == Mark::better || mark == Mark::worse)
      out.style = mark == Mark::better ? Style::good : Style::bad;
    if (mark == Mark::none && column.unit != Unit::none && number.value_or(0) == 0)
      out.style = Style::faint;
    printed.has_values |= !out.text.empty() && (column.priority > 1 || number.value_or(0) != 0);
    printed.has_doubts |= mark == Mark::uncertain;
    printed.is_text &= column.unit == Unit::none && !number;
    printed.width = std::max(printed.width, width_of(out.text));
    printed.cells.push_back(std::move(out));
  }
  return printed;
}

class Layout {
 public:
  Layout(const Table& table, const Terminal& terminal)
      : table_(table), terminal_(terminal), labels_(labels_of(table)) {
    for (const Column& column : table.columns) {
      if (column.priority > 0) columns_.push_back(print(column, labels_));
    }
    if (table.depth) fold();
    std::erase_if(columns_, [](const PrintedColumn& column) { return !column.has_values; });
    std::ranges::stable_sort(columns_, {}, [](const auto& column) { return column.column->place; });
    fit();
  }

  [[nodiscard]] std::string text() const {
    const std::string heading = cut_end(printable(table_.heading), label_width_);
    std::string out = line(
        terminal_.paint(Style::faint, heading) + std::string(label_width_ - width_of(heading), ' '),
        [](const PrintedColumn& column) {
          return PrintedCell{column.column->title, Style::faint};
        });
    for (std::size_t i = 0; i < labels_.size(); ++i) {
      const PrintedLabel& row = labels_[i];
      out += line(label_text(row, label_width_, terminal_), [&](const PrintedColumn& column) {
        return row.label.faint ? PrintedCell{} : column.cells[i];
      });
      out += footnote(printable(row.label.remark), stem_text(row));
      out += footnote(row.folded, stem_text(row));
    }
    if (std::ranges::any_of(columns_, &PrintedColumn::has_doubts))
      out += footnote("~ " + table_.legend);
    if (std::ranges::any_of(labels_, [](const PrintedLabel& row) { return !row.mark.empty(); }))
      out += footnote("‹ › tells apart rows that would look alike");
    if (const auto left_out = static_cast<std::int64_t>(table_.size - table_.top_rows().size())) {
      out += footnote(
          fmt::format("… and {}; --top N shows more", views::counted(left_out, "more row")));
    }
    return out;
  }

 private:
  [[nodiscard]] std::size_t widest(std::size_t (PrintedLabel::*width)() const) const {
    std::size_t most = width_of(table_.heading);
    for (const PrintedLabel& label : labels_) most = std::max(most, (label.*width)());
    return most;
  }

  [[nodiscard]] std::size_t room_for_labels() const {
    std::size_t used = margin;
    for (const PrintedColumn& column : columns_) used += gap + column.width - column.cut;
    return terminal_.width - std::min(terminal_.width, used);
  }

  // Whether a row has the figure of the row above it, as far as that is a part of the program's.
  [[nodiscard]] bool repeats(const PrintedColumn& printed, std::size_t i) const {
    const Column& column = *printed.column;
    const auto value = [&](std::size_t at) {
      return views::number_in(column.cell(labels_[at].row)).value_or(0);
    };
    if (column.whole > 0)
      return std::abs(value(i) - value(i - 1)) < negligible_share * column.whole;
    return column.key == "calls" || printed.cells[i].text == printed.cells[i - 1].text;
  }

  // A row adds nothing to a chain if it only passes on the work of the row above it.
  void fold() {
    const auto repeats_parent = [&](std::size_t i) {
      const auto is_same = [&](const PrintedColumn& column) { return repeats(column, i); };
      return labels_[i].label.faint ||
             (!labels_[i - 1].label.faint && std::ranges::all_of(columns_, is_same));
    };
    fold_chains(labels_, repeats_parent);
    for (PrintedColumn& column : columns_) column = print(*column.column, labels_);
  }

  // The cells of a row in those columns that `counts`.
  [[nodiscard]] std::string cells_of(std::size_t i, auto counts) const {
    std::string text;
    for (const PrintedColumn& column : columns_) {
      if (counts(column)) text += column.cells[i].text + '\n';
    }
    return text;
  }

  // Whether some rows differ in nothing but this column and their figures.
  [[nodiscard]] bool tells_rows_apart(const PrintedColumn& column) const {
    const auto different_rows = [&](const PrintedColumn* ignored) {
      const auto counts = [&](const PrintedColumn& each) {
        return each.column->unit == Unit::none && &each != ignored;
      };
      std::set<std::string> rows;
      for (std::size_t i = 0; i < labels_.size(); ++i)
        rows.insert(labels_[i].label.name + labels_[i].label.detail + cells_of(i, counts));
      return rows.size();
    };
    return column.column->unit == Unit::none && different_rows(&column) < different_rows(nullptr);
  }

  // Narrows the columns of names, the widest first and none below `least`, until the labels have
  // `room`. Returns whether they have.
  bool narrow(std::size_t least, std::size_t room) {
    const auto spare_width = [least](const PrintedColumn& column) -> std::size_t {
      const std::size_t needed = std::max(least, width_of(column.column->title)) + column.cut;
      return column.column->keeps_end ? column.width - std::min(column.width, needed) : 0;
    };
    for (PrintedColumn& column : columns_) column.cut = 0;
    while (room_for_labels() < room) {
      PrintedColumn& widest = *std::ranges::max_element(columns_, {}, spare_width);
      if (spare_width(widest) == 0) return false;
      ++widest.cut;
    }
    return true;
  }

  // Drops and narrows columns until the labels have a fair part of the width. A column that tells
  // rows apart goes only where the labels would have next to nothing, and the main ones go last.
  void drop_columns() {
    for (PrintedColumn& column : columns_) column.is_needed = tells_rows_apart(column);
    const std::size_t whole = widest(&PrintedLabel::full_width);
    while (!columns_.empty()) {
      const auto least = std::ranges::min_element(columns_, {}, [](const PrintedColumn& column) {
        const int priority = column.column->priority;
        return std::pair(column.is_needed || priority >= main_priority, priority);
      });
      const bool is_kept = least->is_needed || least->column->priority >= main_priority;
      const bool is_minor = !is_kept && least->column->priority <= minor_priority;
      const std::size_t percent = table_.depth ? 50 : is_minor ? 45 : 33;
      const std::size_t fair = std::max(least_name_width, terminal_.width * percent / 100);
      if (narrow(is_minor ? widest_text_cell : narrow_name_cell, std::min(whole, fair))) break;
      if (least->is_needed && narrow(narrowest_name_cell, std::min(whole, least_name_width))) {
        narrow(narrowest_name_cell, std::min(whole, fair));
        break;
      }
      columns_.erase(least);
    }
    for (PrintedColumn& column : columns_) {
      if (column.cut != 0) column = print(*column.column, labels_, column.width - column.cut);
    }
  }

  void mark(std::size_t width) {
    const auto has_names = [](const PrintedColumn& column) { return column.column->keeps_end; };
    mark_lookalikes(labels_, width, [&](std::size_t i) { return cells_of(i, has_names); });
  }

  void fit() {
    if (table_.depth) draw_tree(labels_, terminal_.width);
    mark(2 * terminal_.width);  // rows whose whole labels are alike need room for their marks
    drop_columns();
    label_width_ = std::min(widest(&PrintedLabel::full_width), room_for_labels());
    if (label_width_ == widest(&PrintedLabel::full_width)) return;
    if (table_.depth && label_width_ < widest(&PrintedLabel::name_width)) {
      const std::size_t spare = label_width_ - std::min(label_width_, least_name_width);
      draw_tree(labels_, std::max<std::size_t>(spare / 2, 4));
    }
    mark(label_width_);
  }

  template <typename CellOf>
  [[nodiscard]] std::string line(const std::string& label, CellOf cell_of) const {
    std::string out = std::string(margin, ' ') + label;
    for (const PrintedColumn& column : columns_) {
      const PrintedCell cell = cell_of(column);
      const std::string padding(column.width - width_of(cell.text), ' ');
      const std::string painted = terminal_.paint(cell.style, cell.text);
      out.append(gap, ' ').append(column.is_text ? painted + padding : padding + painted);
    }
    out.erase(out.find_last_not_of(' ') + 1);
    return out + '\n';
  }

  // Wraps a note in faint lines, each of which starts with `lead`.
  [[nodiscard]] std::string footnote(const std::string& note, const std::string& lead = "") const {
    std::string out;
    for (const std::string& part : wrap(note, terminal_.width - margin - width_of(lead))) {
      out += std::string(margin, ' ') + terminal_.paint(Style::faint, lead + part) + '\n';
    }
    return out;
  }

  const Table& table_;
  const Terminal& terminal_;
  std::vector<PrintedLabel> labels_;
  std::vector<PrintedColumn> columns_;
  std::size_t label_width_ = 0;
};

}  // namespace

std::string cell_text(const Cell& cell, const Column& column) {
  if (const auto* text = std::get_if<std::string>(&cell)) {
    return fitted_cell(*text, column, widest_text_cell);
  }
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? "yes" : "no";
  const std::optional<double> number = views::number_in(cell);
  if (!number) return "";
  return (column.is_difference && *number > 0 ? "+" : "") + views::format(*number, column.unit);
}

std::string table_text(const Table& table, const Terminal& terminal) {
  return table.size == 0 ? "" : Layout(table, terminal).text();
}

}  // namespace eaves::render
