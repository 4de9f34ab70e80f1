#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "render/text.hpp"
#include "render/utf8.hpp"

namespace eaves::render {
namespace {

using views::Cell;
using views::Column;
using views::Label;
using views::Mark;
using views::Table;
using views::Unit;

constexpr std::size_t margin = 2;
constexpr std::size_t gap = 2;
constexpr std::size_t widest_text_cell = 32;
constexpr std::size_t least_name_width = 20;  // that indentation leaves
constexpr std::size_t least_detail_width = 6;
constexpr int minor_priority = 3;  // up to this, a column gives way to long labels sooner

struct PrintedCell {
  std::string text;
  Style style = Style::plain;
};

struct PrintedColumn {
  const Column* column;
  std::vector<PrintedCell> cells;
  std::size_t width = 0;
  bool has_values = false;
  bool has_doubts = false;
  bool is_text = true;
};

PrintedColumn print(const Column& column, const std::vector<std::size_t>& rows) {
  PrintedColumn printed{.column = &column, .width = width_of(column.title)};
  for (const std::size_t row : rows) {
    const Cell cell = column.cell(row);
    const std::optional<double> number = views::number_in(cell);
    const Mark mark = number && column.mark ? column.mark(row) : Mark::none;
    PrintedCell out{cell_text(cell, column)};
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

struct PrintedLabel {
  Label label;
  // Two columns for each level of the tree: before the row, and before a remark beneath it.
  std::vector<std::string_view> branches;
  std::vector<std::string_view> stems;
  std::size_t hidden_levels = 0;

  [[nodiscard]] std::size_t lead_width() const { return (label.tag ? 2 : 0) + 2 * branches.size(); }
  [[nodiscard]] std::size_t name_width() const { return lead_width() + width_of(label.name); }
  [[nodiscard]] std::size_t full_width() const {
    return name_width() + (label.detail.empty() ? 0 : 1 + width_of(label.detail));
  }
};

// Works from the last row up, since a row's branch depends on whether a sibling follows.
void draw_tree(const Table& table, const std::vector<std::size_t>& rows, std::size_t most_levels,
               std::vector<PrintedLabel>& labels) {
  std::vector<bool> continues;  // by depth
  for (std::size_t i = rows.size(); i-- > 0;) {
    const std::size_t depth = table.depth(rows[i]);
    const bool has_children = continues.size() > depth + 1;
    continues.resize(depth + 1);
    PrintedLabel& label = labels[i];
    label.branches.clear();
    label.stems.clear();
    label.hidden_levels = depth > most_levels ? depth - most_levels : 0;
    for (std::size_t level = label.hidden_levels + 1; level <= depth; ++level) {
      label.stems.emplace_back(continues[level] ? "│ " : "  ");
      label.branches.push_back(level < depth ? label.stems.back() : continues[level] ? "├ " : "└ ");
    }
    label.stems.emplace_back(has_children ? "│ " : "  ");
    continues[depth] = true;
  }
}

std::string concatenated(const std::vector<std::string_view>& pieces, std::size_t skipped = 0) {
  return fmt::to_string(fmt::join(std::span(pieces).subspan(skipped), ""));
}

// A row that is too deep to indent has its depth in place of the outer levels.
std::string lead_text(const PrintedLabel& printed) {
  if (printed.hidden_levels == 0) return concatenated(printed.branches);
  const std::size_t depth = printed.hidden_levels + printed.branches.size();
  const std::size_t replaced = std::min<std::size_t>(4, printed.branches.size() - 1);
  return fmt::format("{:<{}}", cut_end(fmt::format("[{}]", depth), 2 * replaced), 2 * replaced) +
         concatenated(printed.branches, replaced);
}

std::string label_text(const PrintedLabel& printed, std::size_t width, const Terminal& terminal) {
  const Label& label = printed.label;
  std::size_t room = width - std::min(width, printed.lead_width());
  const std::string name = shorten_name(label.name, room, label.is_loop);
  room -= std::min(room, width_of(name));

  std::string detail;
  if (!label.detail.empty() && (room > width_of(label.detail) || room > least_detail_width + 3)) {
    detail = label.names_function ? " in " + shorten_name(label.detail.substr(3), room - 4)
                                  : ' ' + cut_end(label.detail, room - 1);
  }
  return (label.tag ? terminal.paint(Style::accent, {&label.tag, 1}) + ' ' : "") +
         terminal.paint(Style::faint, lead_text(printed)) +
         terminal.paint(label.faint ? Style::faint : Style::plain, name) +
         terminal.paint(Style::faint, detail) + std::string(room - width_of(detail), ' ');
}

class Layout {
 public:
  Layout(const Table& table, const Terminal& terminal)
      : table_(table), terminal_(terminal), rows_(table.top_rows()) {
    for (const std::size_t row : rows_) {
      Label label = table.label(row);
      for (std::string* part : {&label.name, &label.detail}) *part = printable(*part);
      labels_.push_back({std::move(label)});
    }
    for (const Column& column : table.columns) {
      if (column.priority > 0) columns_.push_back(print(column, rows_));
    }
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
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const PrintedLabel& row = labels_[i];
      out += line(label_text(row, label_width_, terminal_), [&](const PrintedColumn& column) {
        return row.label.faint ? PrintedCell{} : column.cells[i];
      });
      out +=
          footnote(printable(row.label.remark), row.stems.empty() ? "  " : concatenated(row.stems));
    }
    if (std::ranges::any_of(columns_, &PrintedColumn::has_doubts))
      out += footnote("~ " + table_.legend);
    if (rows_.size() < table_.size) {
      const auto left_out = static_cast<std::int64_t>(table_.size - rows_.size());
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
    for (const PrintedColumn& column : columns_) used += gap + column.width;
    return terminal_.width - std::min(terminal_.width, used);
  }

  // Drops columns until the labels have a fair part of the width.
  void fit() {
    if (table_.depth) draw_tree(table_, rows_, terminal_.width, labels_);
    while (!columns_.empty()) {
      const auto least = std::ranges::min_element(
          columns_, {}, [](const PrintedColumn& column) { return column.column->priority; });
      const bool is_minor = least->column->priority <= minor_priority;
      const std::size_t percent = table_.depth ? 50 : is_minor ? 45 : 33;
      const std::size_t fair = std::max(least_name_width, terminal_.width * percent / 100);
      if (room_for_labels() >= std::min(widest(&PrintedLabel::full_width), fair)) break;
      columns_.erase(least);
    }
    label_width_ = std::min(widest(&PrintedLabel::full_width), room_for_labels());
    if (table_.depth && label_width_ < widest(&PrintedLabel::name_width)) {
      const std::size_t spare = label_width_ - std::min(label_width_, least_name_width);
      draw_tree(table_, rows_, std::max<std::size_t>(spare / 2, 4), labels_);
    }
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
  std::vector<std::size_t> rows_;
  std::vector<PrintedLabel> labels_;
  std::vector<PrintedColumn> columns_;
  std::size_t label_width_ = 0;
};

}  // namespace

std::string cell_text(const Cell& cell, const Column& column) {
  if (const auto* text = std::get_if<std::string>(&cell)) {
    return (column.keeps_end ? cut_start : cut_end)(printable(*text), widest_text_cell);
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
