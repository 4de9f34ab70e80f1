#include "render/text.hpp"

#include <algorithm>

#include "render/names.hpp"
#include "render/utf8.hpp"

namespace eaves::render {
namespace {

// Wraps `text` onto as many lines as it needs. The current line has reached the column `indent`.
std::string flow(std::string_view text, Style style, std::size_t indent, const Terminal& terminal) {
  std::string out;
  for (const std::string& line : wrap(text, terminal.width - indent)) {
    if (!out.empty()) out.append(indent, ' ');
    out += terminal.paint(style, line) + '\n';
  }
  return out.empty() ? "\n" : out;
}

// Prints `main` and then `aside`, on the same line if both fit.
std::string with_aside(const std::string& main, Style style, const std::string& aside,
                       std::size_t indent, const Terminal& terminal) {
  if (aside.empty()) return flow(main, style, indent, terminal);
  if (indent + width_of(main) + 4 + width_of(aside) <= terminal.width) {
    return terminal.paint(style, main) + "  " + terminal.paint(Style::faint, '(' + aside + ')') +
           '\n';
  }
  return flow(main, style, indent, terminal) + std::string(indent, ' ') +
         flow(aside, Style::faint, indent, terminal);
}

std::string facts_text(const views::Facts& facts, const Terminal& terminal) {
  std::size_t indent = 0;
  for (const views::Fact& fact : facts) indent = std::max(indent, width_of(fact.label) + 4);
  std::string out;
  for (const views::Fact& fact : facts) {
    out += "  " + terminal.paint(Style::faint, fact.label) +
           std::string(indent - 2 - width_of(fact.label), ' ');
    out +=
        with_aside(printable(fact.value), Style::plain, printable(fact.detail), indent, terminal);
  }
  return out;
}

std::string body_text(const views::Section& section, const Terminal& terminal) {
  if (const auto* facts = std::get_if<views::Facts>(&section.body))
    return facts_text(*facts, terminal);
  if (const auto* table = std::get_if<views::Table>(&section.body))
    return table_text(*table, terminal);
  return chart_text(std::get<views::Chart>(section.body), terminal);
}

}  // namespace

std::string notes_text(const views::Report& report, const Terminal& terminal) {
  std::string out;
  const auto add = [&](std::string_view lead, std::string_view note) {
    out += terminal.paint(Style::warning, lead) +
           flow(printable(note), Style::plain, lead.size(), terminal);
  };
  if (!report.complete) add("Warning: ", "This result is incomplete.");
  for (const std::string& note : report.notes) add("Note: ", note);
  return out;
}

std::string text(const views::Report& report, const Terminal& terminal) {
  std::vector<std::string> blocks;
  for (const views::Section& section : report.sections) {
    const std::string body = body_text(section, terminal);
    if (body.empty()) continue;
    const std::string title = shorten_name(printable(section.title), terminal.width);
    blocks.push_back(with_aside(title, Style::strong, printable(section.subtitle), 0, terminal) +
                     body);
  }
  if (blocks.empty()) blocks.emplace_back("There are no rows to show.\n");
  if (std::string notes = notes_text(report, terminal); !notes.empty())
    blocks.push_back(std::move(notes));
  if (!report.page.empty()) {
    blocks.push_back(flow("The interactive page:", Style::faint, 0, terminal) + "  " +
                     terminal.paint(Style::accent, printable(report.page)) + '\n');
  }
  if (!report.next.empty()) {
    blocks.push_back(flow("Next, " + report.next_purpose + ':', Style::faint, 0, terminal) + "  " +
                     terminal.paint(Style::accent, printable(views::shell_command(report.next))) +
                     '\n');
  }
  return views::join(blocks, "\n");
}

}  // namespace eaves::render
