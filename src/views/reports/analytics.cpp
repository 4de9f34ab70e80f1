#include <fmt/core.h>

#include <algorithm>

#include "base/ratio.hpp"
#include "views/dependences/verdict_columns.hpp"
#include "views/dependences/wording.hpp"
#include "views/limits/account_columns.hpp"
#include "views/limits/bottlenecks.hpp"
#include "views/model/lookup.hpp"
#include "views/model/mix.hpp"
#include "views/model/rates.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

// Of the rows that answer to one name.
constexpr std::size_t most_in_text = 4;

struct Subject : RowMixes {
  MixFigures figures;  // of `self_mixes`
};

std::vector<Subject> subjects_for(const Model& model, const std::vector<CodeId>& codes) {
  std::vector<RowMixes> rows;
  rows.reserve(codes.size());
  for (const CodeId id : codes) rows.push_back({id, {}, model[id].self, model[id].total});
  std::vector<Subject> subjects;
  for (const RowMixes& row : with_mixes(model, std::move(rows)))
    subjects.push_back({row, figures_of(row.self_mixes, model.flop_rule)});
  return subjects;
}

// The callers, from the nearest outwards, so that a cut takes off what matters least.
Label path_label(const Model& model, ContextId id) {
  std::vector<std::string> callers = model.path_of(id);
  callers.pop_back();
  if (callers.empty()) return {"at the root"};
  std::ranges::reverse(callers);
  const std::string site = model.place(model[model[id].function].call_site);
  std::string name = std::exchange(callers.front(), site.empty() ? "" : "at " + site);
  const std::string detail = join(callers, " ← ");
  return {std::move(name), detail.starts_with(' ') ? detail.substr(1) : detail};
}

Table context_table(const Model& model, const Code& code) {
  std::vector<ContextId> contexts = code.contexts;
  std::ranges::stable_sort(contexts, is_hotter, [&](ContextId id) { return model.total_of(id); });
  TableOf<ContextId> table(std::move(contexts));
  table.add("id", Unit::none, [](ContextId id) { return id_of(id); });
  table.add("path", Unit::none, [&](ContextId id) { return model.path_of(id); });
  table.add("call_line", Unit::none, [&](ContextId id) { return line_cell(model[id].call_site); });
  add_figure_columns(table, model, table.each([&](ContextId id) { return figures_of(model, id); }));
  table.add("percent_of_its_flop", Unit::percent,
            [&](ContextId id) { return percent_cell(model.total_of(id).flop, code.total.flop); });
  table.add("percent_of_its_time", Unit::percent, [&](ContextId id) {
    return percent_cell(model.total_of(id).cpu_ns, code.total.cpu_ns);
  });
  show(table, {{"calls", code.is_loop() ? "Entries" : "Calls", 5},
               {"total_time", 7},
               {"percent_of_its_time", "Share", 6},
               {"total_flop", 9},
               {"percent_of_its_flop", "Share", 8}});
  table.heading = "Called from";
  table.label = table.each([&](ContextId id) { return path_label(model, id); });
  table.weight = table.each([&](ContextId id) { return weight_of(model, model.total_of(id)); });
  return table;
}

void add_mix_columns(TableOf<Subject>& table, const Model& model) {
  const MixFigures blank = figures_of({}, model.flop_rule);
  for (const auto split :
       {&MixFigures::by_precision, &MixFigures::by_width, &MixFigures::by_class}) {
    for (std::size_t i = 0; i < (blank.*split).size(); ++i) {
      table.add((blank.*split)[i].key, Unit::count, [&model, split, i](const Subject& row) {
        return count_cell(model, (row.figures.*split)[i].flop);
      });
    }
  }
  const auto add_share = [&](std::string key, auto part, auto whole) {
    table.add(std::move(key), Unit::percent, [part, whole](const Subject& row) {
      return percent_cell(row.figures.*part, row.figures.*whole);
    });
  };
  add_share("fma_percent", &MixFigures::fma_flop, &MixFigures::flop);
  add_share("vector_percent", &MixFigures::vector_flop, &MixFigures::flop);
  add_share("lane_use_percent", &MixFigures::active_lanes, &MixFigures::masked_lanes);
  table.add("integer_operations", Unit::count,
            [&](const Subject& row) { return count_cell(model, row.figures.integer_operations); });
  table.add("total_quad_operations", Unit::count, [&](const Subject& row) {
    return count_cell(model, figures_of(row.total_mixes, model.flop_rule).quad_operations);
  });
}

// "12 self, 30 total", or one figure where they are equal.
std::string self_and_total(const std::string& self, const std::string& total) {
  return self == total ? self : fmt::format("{} self, {} total", self, total);
}

std::string detail_of(const Model& model, const Code& code, CostField field) {
  if (field == &Cost::bytes) {
    return fmt::format("self: {} read, {} written", bytes_text(code.self.bytes_read()),
                       bytes_text(code.self.bytes_written));
  }
  if (field != &Cost::cpu_ns || code.total.timing.threads < 2) return "";
  return fmt::format("{} elapsed on {}", time_text(model.elapsed_ns(code.total)),
                     counted(code.total.timing.threads, "thread"));
}

// Adds either the times or the counts, for each metric that has a self and a total.
void add_metric_facts(Facts& facts, const Model& model, const Code& code, bool are_times) {
  for (const Metric& metric : metrics) {
    const bool is_listed = metric.has(Metric::self_and_total) ||
                           (metric.has(Metric::also_self) && code.total.*metric.field != 0);
    if (!is_listed || metric.has(Metric::needs_times) != are_times || !model.has_measured(metric))
      continue;
    const auto text = [&](const Cost& cost) {
      const std::int64_t value = cost.*metric.field;
      if (metric.unit == Unit::count) return exact(value);
      return format(number_in(metric_cell(model, metric, value)).value_or(0), metric.unit);
    };
    facts.push_back({std::string(metric.title), self_and_total(text(code.self), text(code.total)),
                     detail_of(model, code, metric.field)});
  }
}

void add_rate_facts(Facts& facts, const Model& model, const TimedCost& cost) {
  if (const auto intensity = intensity_of(cost)) {
    facts.push_back({"Intensity", format(*intensity, Unit::number) + " FLOP/byte"});
  }
  const auto gflops = gflops_of(model, cost);
  if (!gflops) return;
  const bool rough = is_uncertain(model, cost);
  const std::string doubt = cost.samples < enough_samples
                                ? "from only " + counted(cost.samples, "time sample")
                                : "above its roof, so the time or the roof is too low";
  facts.push_back({"Rate", (rough ? "~" : "") + format(*gflops, Unit::number) + " GFLOP/s",
                   rough ? "uncertain: " + doubt : ""});
  const bool is_provisional = machine::are_provisional(model.roofs);
  const auto bounds = bounds_of(model, cost);
  if (!bounds) return;
  const auto add = [&](const char* label, const Ceiling& ceiling) {
    facts.push_back(
        {label,
         fmt::format("{}{} of {}", rough || is_provisional ? "~" : "",
                     format(100 * *gflops / ceiling.gflops, Unit::percent), ceiling.name),
         fmt::format("{} GFLOP/s{}{}", format(ceiling.gflops, Unit::number),
                     ceiling.scaled ? ", scaled from other thread counts" : "",
                     is_provisional ? ", provisional" : "")});
  };
  add("Roof", bounds->roof);
  if (bounds->nearest != bounds->roof) add("Nearest roof", bounds->nearest);
}

Facts overview(const Model& model, const Code& code, const Subject& subject) {
  Facts facts;
  if (code.is_loop()) facts.push_back({"Function", model[code.function].name});
  const std::string place = model.place(code.location);
  const std::string module = model.module_name(code.module);
  if (!place.empty() || !module.empty()) {
    facts.push_back({"Where", place.empty() ? module : place, place.empty() ? "" : module});
  }
  add_metric_facts(facts, model, code, true);
  if (!model.run.counted) return facts;

  if (code.is_loop() && code.calls != 0) {
    facts.push_back({"Trip count",
                     format(ratio(code.iterations, code.calls), Unit::count) + " on average",
                     fmt::format("{} in {}", counted(code.iterations, "iteration"),
                                 counted(code.calls, "entry", "entries"))});
  } else {
    facts.push_back({"Calls", code.called ? exact(code.calls) : "none: always inlined",
                     code.called && code.inlined ? "and inlined elsewhere" : ""});
  }
  add_metric_facts(facts, model, code, false);
  facts.push_back(
      {"Integer ops",
       self_and_total(exact(subject.figures.integer_operations),
                      exact(figures_of(subject.total_mixes, model.flop_rule).integer_operations))});
  return facts;
}

// A function has the accounts of its loops too.
Section limits_section(const Model& model, CodeId id) {
  constexpr std::size_t shown = 3;
  std::vector<CodeId> codes;
  for (const CodeId each : model.codes.ids()) {
    if (each == id || (model[each].is_loop() && model[each].function == id)) codes.push_back(each);
  }
  Section section = accounts_section(model, std::move(codes));
  std::get<Table>(section.body).top = shown;
  return section;
}

void add_sections(Report& report, const Model& model, const Subject& subject,
                  const Verdicts& verdicts) {
  const Code& code = model[subject.code];
  const std::size_t contexts = code.contexts.size();
  report.sections.push_back({code.name,
                             contexts == 1 ? "its only calling context"
                                           : fmt::format("the sum over all {} calling contexts",
                                                         exact(std::ssize(code.contexts))),
                             overview(model, code, subject)});

  if (!model.experiments.empty()) report.sections.push_back(limits_section(model, subject.code));
  if (const LoopVerdict* verdict = verdicts.of(subject.code))
    report.sections.push_back(
        {"Dependences", "between iterations", verdict_facts(model, *verdict)});

  Facts facts = mix_facts(subject.judged_figures(model));
  if (code.total.flop != 0) add_rate_facts(facts, model, subject.judged());
  const char* extent = subject.by_total() ? "total, as it does none itself" : "self";
  report.sections.push_back({"Floating point", extent, std::move(facts)});
  report.sections.push_back({"Instruction mix", "", mix_table(subject)});
  report.sections.push_back({"Calling contexts", "", context_table(model, code)});
}

std::vector<CodeId> hottest_first(const Model& model) {
  std::vector<CodeId> codes = codes_within(model, "");
  std::erase_if(codes, [&](CodeId id) { return model[id].is_overhead(); });
  return hottest_self_first(model, std::move(codes));
}

}  // namespace

Report analytics(const Model& model, const Request& request) {
  const bool named = !request.of.empty();
  TableOf<Subject> table(
      subjects_for(model, named ? codes_named(model, request.of) : hottest_first(model)));
  const auto code = [&](const Subject& row) -> const Code& { return model[row.code]; };
  add_bottom_up_columns(table, model, table.each(&Subject::code));
  add_roof_columns(table, model, table.each(&Subject::self));
  add_account_columns(table, model, table.each(&Subject::code));
  add_quotient(table, mean_trip_count);
  add_mix_columns(table, model);
  const auto verdicts = std::make_shared<const Verdicts>(model);
  add_verdict_columns(table, model, verdicts, table.each(&Subject::code));
  table.add("mix", Unit::none,
            [](const Subject& row) { return std::make_shared<const Table>(mix_table(row)); });
  table.add("context_shares", Unit::none, [&model, code](const Subject& row) {
    return std::make_shared<const Table>(context_table(model, code(row)));
  });

  Report report{.rows = table};
  if (table.size == 0) return report;
  const std::size_t shown = std::min(table.size, request.top.value_or(named ? most_in_text : 1));
  for (std::size_t row = 0; row < shown; ++row)
    add_sections(report, model, table.rows()[row], *verdicts);
  if (named && shown < table.size) {
    report.sections.push_back(
        {"Also named " + request.of, "--top N analyses more",
         Facts{{"Not shown",
                counted(std::ssize(table.rows()) - static_cast<std::int64_t>(shown), "row")}}});
  }
  report.next_purpose = "its source lines";
  report.next = {"--view", "lines", "--of", handle_of(model, code(table.rows().front()).function)};
  return report;
}

}  // namespace eaves::views
