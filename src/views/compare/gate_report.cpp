#include "views/compare/gate_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "views/reports/columns.hpp"

namespace eaves::views {
namespace {

constexpr std::int64_t most_lines_per_verdict = 10;

bool is_failure(const Objection& objection) {
  return objection.verdict == Objection::Verdict::failed;
}

std::string verdict_name(const Objection& objection) {
  return is_failure(objection) ? "failed" : "undecided";
}

// Such as "went from 2,000 to 6,000".
std::string change_text(const Objection& objection) {
  const auto [a, b] = objection.values;
  if (!a) return b ? "is " + format(*b, objection.unit) : "";
  if (!b) return "was " + format(*a, objection.unit);
  return fmt::format("went from {} to {}", format(*a, objection.unit), format(*b, objection.unit));
}

std::string line_of(const Objection& objection) {
  if (objection.name.empty()) return objection.reason;
  return fmt::format(
      "{}: {} of {} {}, {}",
      is_failure(objection) ? fmt::format("above {}%", objection.limit.percent) : "undecided",
      objection.limit.metric, objection.name, change_text(objection), objection.reason);
}

}  // namespace

GateReport gate_report(const std::vector<GateLimit>& limits, std::vector<Objection> objections) {
  GateReport report{.passed = std::ranges::none_of(objections, is_failure)};
  std::vector<std::string> terms;
  terms.reserve(limits.size());
  for (const GateLimit& limit : limits) {
    terms.push_back(
        fmt::format("{} may be {}% worse, and a row's change counts from {}% of the program",
                    limit.metric, limit.percent, limit.least_share));
  }
  report.terms = join(terms, "; ");

  TableOf<Objection> table(std::move(objections));
  table.add("verdict", Unit::none, verdict_name).shown("Verdict", 9);
  table.add("metric", Unit::none, [](const Objection& row) { return text_cell(row.limit.metric); })
      .shown("Metric", 9);
  table.add("name", Unit::none, [](const Objection& row) { return text_cell(row.name); });
  table.add("a", Unit::number, [](const Objection& row) { return number_cell(row.values[0]); });
  table.add("b", Unit::number, [](const Objection& row) { return number_cell(row.values[1]); });
  table.add("change", Unit::none, [](const Objection& row) { return text_cell(change_text(row)); })
      .shown("Change", 9);
  table.add("reason", Unit::none, &Objection::reason).shown("Reason", 9);
  table.heading = "Row";
  table.label = table.each([](const Objection& row) { return Label{row.name}; });
  report.objections = table;
  return report;
}

std::vector<std::string> objection_lines(const std::vector<Objection>& objections) {
  std::vector<std::string> lines;
  for (auto first = objections.begin(); first != objections.end();) {
    const auto last = std::find_if(first, objections.end(), [&](const Objection& objection) {
      return objection.verdict != first->verdict;
    });
    const std::int64_t told = std::min(last - first, most_lines_per_verdict);
    std::transform(first, first + told, std::back_inserter(lines), line_of);
    if (first + told != last) {
      lines.push_back(fmt::format("{}: {}; --format json lists all", verdict_name(*first),
                                  counted(last - first - told, "more row")));
    }
    first = last;
  }
  return lines;
}

}  // namespace eaves::views
