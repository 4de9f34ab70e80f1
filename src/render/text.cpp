#include "render/text.hpp"

#include <algorithm>

#include "render/utf8.hpp"

namespace eaves::render {
namespace {

// Wraps `text` onto as many lines as it needs. The current line has reached the column `indent`.
std::string flow(std::string_view text, Ink ink, std::size_t indent, const Page& page) {
  std::string out;
  for (const std::string& line : wrap(text, page.width - indent)) {
    if (!out.empty()) out.append(indent, ' ');
    out += page.paint(ink, line) + '\n';
  }
  return out.empty() ? "\n" : out;
}

// Prints `main` and then `aside`, on the same line if both fit.
std::string with_aside(const std::string& main, Ink ink, const std::string& aside,
                       std::size_t indent, const Page& page) {
  if (aside.empty()) return flow(main, ink, indent, page);
  if (indent + width_of(main) + 4 + width_of(aside) <= page.width) {
    return page.paint(ink, main) + "  " + page.paint(Ink::faint, '(' + aside + ')') + '\n';
  }
  return flow(main, ink, indent, page) + std::string(indent, ' ') +
         flow(aside, Ink::faint, indent, page);
}

std::string facts_text(const views::Facts& facts, const Page& page) {
  std::size_t indent = 0;
  for (const views::Fact& fact : facts) indent = std::max(indent, width_of(fact.label) + 4);
  std::string out;
  for (const views::Fact& fact : facts) {
    out += "  " + page.paint(Ink::faint, fact.label) +
           std::string(indent - 2 - width_of(fact.label), ' ');
    out += with_aside(printable(fact.value), Ink::plain, printable(fact.detail), indent, page);
  }
  return out;
}

std::string body_text(const views::Section& section, const Page& page) {
  if (const auto* facts = std::get_if<views::Facts>(&section.body)) return facts_text(*facts, page);
  if (const auto* table = std::get_if<views::Table>(&section.body)) return table_text(*table, page);
  return chart_text(std::get<views::Chart>(section.body), page);
}

}  // namespace

std::string notes_text(const views::Report& report, const Page& page) {
  std::string out;
  const auto add = [&](std::string_view lead, std::string_view note) {
    out += page.paint(Ink::warning, lead) + flow(printable(note), Ink::plain, lead.size(), page);
  };
  if (!report.complete) add("Warning: ", "This result is incomplete.");
  for (const std::string& note : report.notes) add("Note: ", note);
  return out;
}

std::string text(const views::Report& report, const Page& page) {
  std::vector<std::string> blocks;
  for (const views::Section& section : report.sections) {
    const std::string body = body_text(section, page);
    if (body.empty()) continue;
    const std::string title = shorten_name(printable(section.title), page.width);
    blocks.push_back(with_aside(title, Ink::strong, printable(section.subtitle), 0, page) + body);
  }
  if (blocks.empty()) blocks.emplace_back("There are no rows to show.\n");
  if (std::string notes = notes_text(report, page); !notes.empty())
    blocks.push_back(std::move(notes));
  if (!report.page.empty()) {
    blocks.push_back(flow("The interactive page:", Ink::faint, 0, page) + "  " +
                     page.paint(Ink::accent, printable(report.page)) + '\n');
  }
  if (!report.next.empty()) {
    blocks.push_back(flow("Next, " + report.next_purpose + ':', Ink::faint, 0, page) + "  " +
                     page.paint(Ink::accent, printable(views::shell_command(report.next))) + '\n');
  }
  return views::join(blocks, "\n");
}

}  // namespace eaves::render
