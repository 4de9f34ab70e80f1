#include "render/markdown.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "render/names.hpp"
#include "render/text.hpp"
#include "render/utf8.hpp"

namespace eaves::render {
namespace {

// A comment has a limited size, and a C++ name has none.
constexpr std::size_t widest_name = 100;
constexpr std::size_t widest_fact = 500;

// A code span, between more backticks than the text has in a row.
std::string code_span(const std::string& text) {
  if (text.empty()) return "";
  std::string fence = "`";
  while (text.find(fence) != std::string::npos) fence += '`';
  const char* padding = fence.size() > 1 ? " " : "";
  return fence + padding + text + padding + fence;
}

// Plain words and figures stay as they are. Anything else might be markup, and becomes code.
std::string plain_or_code(const std::string& raw) {
  std::string text = cut_end(printable(raw), widest_fact);
  const auto is_alphanumeric = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_in_word = at > 0 && is_alphanumeric(at - 1) && is_alphanumeric(at + 1);
    // A full stop before a letter could make a link.
    const bool is_plain =
        is_alphanumeric(at) ||
        std::string_view(" ,;%'-").find(text[at]) != std::string_view::npos ||
        (text[at] == '_' && is_in_word) ||
        (text[at] == '.' && std::isalpha(static_cast<unsigned char>(text[at + 1])) == 0);
    if (!is_plain) return code_span(text);
  }
  return text;
}

// A table is split at its bars before code spans are looked for.
std::string table_row(const std::vector<std::string>& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) {
    row += ' ';
    for (const char c : cell) (c == '|' ? row += '\\' : row) += c;
    row += " |";
  }
  return row + '\n';
}

std::string label_markdown(const views::Table& table, std::size_t row) {
  const views::Label label = table.label(row);
  std::string text;
  for (std::uint32_t level = table.depth ? table.depth(row) : 0; level > 0; --level) text += "· ";
  text += code_span(shorten_name(printable(label.name), widest_name, label.is_loop));
  if (!label.detail.empty()) text += ' ' + code_span(cut_end(printable(label.detail), widest_name));
  if (!label.remark.empty()) text += "<br>" + plain_or_code(label.remark);
  return text;
}

std::string cell_markdown(const views::Column& column, std::size_t row) {
  const views::Cell cell = column.cell(row);
  if (const auto* text = std::get_if<std::string>(&cell);
      text && column.unit == views::Unit::none) {
    return plain_or_code(*text);
  }
  std::string text = cell_text(cell, column);
  const views::Mark mark =
      views::number_in(cell) && column.mark ? column.mark(row) : views::Mark::none;
  if (mark == views::Mark::uncertain) return "\\~" + text;
  if (mark == views::Mark::at_least) return "≥" + text;
  return mark == views::Mark::worse ? "**" + text + "**" : text;
}

std::string table_markdown(const views::Table& table) {
  const std::vector<std::size_t> rows = table.top_rows();
  if (rows.empty()) return "";
  std::vector<const views::Column*> columns;
  for (const views::Column& column : table.columns) {
    const auto has_cell = [&](std::size_t row) { return column.cell(row).index() != 0; };
    if (column.priority > 0 && std::ranges::any_of(rows, has_cell)) columns.push_back(&column);
  }
  std::ranges::stable_sort(columns, {}, &views::Column::place);
  const auto line = [&](std::string first, const auto& text_of) {
    std::vector<std::string> cells{std::move(first)};
    for (const views::Column* column : columns) cells.push_back(text_of(*column));
    return table_row(cells);
  };
  std::string out = line(table.heading, [](const views::Column& column) { return column.title; });
  out += line(":--", [](const views::Column& column) {
    return column.unit == views::Unit::none ? ":--" : "--:";
  });
  for (const std::size_t row : rows) {
    out += line(label_markdown(table, row),
                [&](const views::Column& column) { return cell_markdown(column, row); });
  }
  if (rows.size() < table.size) {
    const auto left_out = static_cast<std::int64_t>(table.size - rows.size());
    out += fmt::format("\n… and {}.\n", views::counted(left_out, "more row"));
  }
  return out;
}

std::string facts_markdown(const views::Facts& facts) {
  std::string out;
  for (const views::Fact& fact : facts) {
    out += "- " + fact.label + ": " + plain_or_code(fact.value);
    if (!fact.detail.empty()) out += " (" + plain_or_code(fact.detail) + ')';
    out += '\n';
  }
  return out;
}

}  // namespace

std::string markdown(const views::Report& report) {
  std::vector<std::string> blocks;
  if (report.gate) {
    blocks.push_back(fmt::format("### The gate {}\n", report.gate->passed ? "passed" : "failed"));
    blocks.push_back(table_markdown(report.gate->objections));
  }
  for (const views::Section& section : report.sections) {
    std::string body;
    if (const auto* facts = std::get_if<views::Facts>(&section.body)) body = facts_markdown(*facts);
    if (const auto* table = std::get_if<views::Table>(&section.body)) body = table_markdown(*table);
    if (body.empty()) continue;
    blocks.push_back("#### " + section.title + '\n');
    if (!section.subtitle.empty()) blocks.push_back('(' + section.subtitle + ")\n");
    blocks.push_back(std::move(body));
  }
  blocks.emplace_back(report.operation.size() > 1
                          ? "Bold is worse in B, and \\~ is a change within sampling noise.\n"
                          : "");
  views::Facts notes;
  for (const std::string& note : report.notes) notes.push_back({"Note", note});
  blocks.push_back(facts_markdown(notes));
  std::erase(blocks, "");
  return views::join(blocks, "\n");
}

}  // namespace eaves::render
