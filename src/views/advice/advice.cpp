#include "views/advice/advice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "views/advice/rules.hpp"
#include "views/model/lookup.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

using advising::Finding;

constexpr std::size_t shown_in_summary = 3;
constexpr std::size_t shown_in_view = 10;

// The function that holds the code; for a library's loop, the one that holds the user's line.
CodeId function_around(const Model& model, const Code& code) {
  if (!code.library_location.file || code.contexts.empty()) return code.function;
  ContextId id = code.contexts.front();
  while (id && model[id].call_site != code.location) id = model[id].parent;
  const ContextId caller = id ? model.caller_of(id) : ContextId{};
  return caller ? model[caller].code : code.function;
}

// Such as "solver.c:12 in solve".
std::string where(const Model& model, const Finding& finding) {
  const Code& code = model[finding.code];
  const std::string place = model.place(finding.location);
  if (place.empty() && !code.is_loop()) return code.name;
  return fmt::format("{} in {}", place.empty() ? code.name : place,
                     model[function_around(model, code)].name);
}

// Empty where there is none.
std::string gain_text(const Finding& finding) {
  const double gain_ns = finding.gain_ns.value_or(0);
  return gain_ns > 0 ? format(gain_ns / 1e9, Unit::seconds) : "";
}

TableOf<Finding> table_of(const Model& model, std::vector<Finding> findings) {
  TableOf<Finding> table(std::move(findings));
  table.add("rule", Unit::none, [](const Finding& row) { return std::string(row.rule); });
  table.add("row_id", Unit::none, [&](const Finding& row) { return id_of(model, row.code); });
  add_code_columns(table, model, table.each(&Finding::code));
  // A finding has the line that it is about, which may lie inside its loop.
  std::erase_if(table.columns,
                [](const Column& column) { return column.key == "file" || column.key == "line"; });
  add_place_columns(table, model, table.each(&Finding::location));
  table.add("source", Unit::none,
            [&](const Finding& row) { return text_cell(snippet_of(model, row.location)); });
  table.add("finding", Unit::none, &Finding::finding);
  table.add("evidence", Unit::none, &Finding::evidence);
  table.add("suggestion", Unit::none, &Finding::suggestion);
  table.add("time", Unit::seconds, [](const Finding& row) { return seconds(row.elapsed_ns); });
  table.add("possible_gain", Unit::seconds,
            [](const Finding& row) { return row.gain_ns ? Cell(*row.gain_ns / 1e9) : Cell(); });
  table.add("possible_gain_percent", Unit::percent,
            [](const Finding& row) { return number_cell(row.gain_percent); });
  return table;
}

Section section_of(const Model& model, const Finding& finding, std::size_t number) {
  const std::string time = time_text(finding.elapsed_ns);
  Facts facts{{"Where", where(model, finding)},
              {"Source", snippet_of(model, finding.location)},
              {"Evidence", finding.evidence},
              {"Advice", finding.suggestion}};
  const std::string gain = gain_text(finding);
  if (gain.empty()) {
    facts.push_back({"Time", time});
  } else {
    const std::optional<double> percent = finding.gain_percent;
    facts.push_back(
        {"Gain", fmt::format("about {} of its {}", gain, time),
         percent ? format(*percent, Unit::percent) + " of the run's computing time" : ""});
  }
  std::erase_if(facts, [](const Fact& fact) { return fact.value.empty(); });
  return {fmt::format("{}. {}", number, finding.finding), std::string(finding.rule), facts};
}

}  // namespace

Section top_advice(const Model& model) {
  Facts facts;
  for (const Finding& finding : advising::findings_of(model)) {
    if (facts.size() == shown_in_summary) break;
    const std::string gain = gain_text(finding);
    facts.push_back({gain.empty() ? "note" : gain,
                     fmt::format("{}: {}", where(model, finding), finding.finding)});
  }
  return {"Advice", "by gain, those that take more cores last; --view advice says how",
          std::move(facts)};
}

Report advice(const Model& model, const Request& request) {
  std::vector<Finding> findings = advising::findings_of(model);
  if (!request.of.empty()) {
    const std::vector<CodeId> codes = codes_within(model, request.of);
    std::erase_if(findings, [&](const Finding& finding) {
      return std::ranges::find(codes, finding.code) == codes.end();
    });
  }
  const TableOf<Finding> table = table_of(model, std::move(findings));
  Report report{.rows = table};
  const std::size_t shown = std::min(table.size, request.top.value_or(shown_in_view));
  for (std::size_t i = 0; i < shown; ++i) {
    report.sections.push_back(section_of(model, table.rows()[i], i + 1));
  }

  Facts rest;
  if (!model.run.counted) {
    rest.push_back({"All", "this result has no counts; `eaves run` collects them"});
  } else if (!model.access.collected()) {
    rest.push_back({"Strides", "`eaves run` watches them, and the traffic of each cache"});
  }
  if (model.run.counted && model.experiments.empty())
    rest.push_back({"Gains", "they come from timed copies of hot loops, which `eaves run` makes"});
  if (shown < table.size) {
    const auto count = static_cast<std::int64_t>(table.size - shown);
    rest.push_back({"Findings", counted(count, "smaller one") + "; --top N shows more"});
  }
  if (table.size == 0) {
    report.sections.push_back(
        {"Advice", "", Facts{{"None", "no rule applies to code of yours that takes time"}}});
    report.next_purpose = "where the time went";
    report.next = {"--view", "bottom-up"};
  } else {
    const Finding& first = table.rows().front();
    report.next_purpose = "a closer look at the first";
    report.next = {"--view", std::string(first.next_view), "--of", handle_of(model, first.code)};
  }
  report.sections.push_back({"Left out", "", std::move(rest)});
  return report;
}

}  // namespace eaves::views
