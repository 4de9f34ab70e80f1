#include <fmt/core.h>

#include <algorithm>

#include "views/events/events.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

using trace::Efficiency;

constexpr std::array<const char*, PopFigures::keys.size()> pop_titles{
    "Parallel", "Load balance", "Communication", "Serialisation", "Transfer"};
// From this one on, they rest on the ideal time.
constexpr std::size_t first_ideal_figure = 3;

std::string as_percent(double fraction) { return format(100 * fraction, Unit::percent); }

TableOf<Efficiency> efficiency_table(const Model& model) {
  TableOf<Efficiency> table(model.events ? model.events->analysis.efficiencies
                                         : std::vector<Efficiency>{});
  const auto name = [&](const Efficiency& row) {
    return row.region == trace::no_function ? "whole run" : model[CodeId{row.region}].name;
  };
  const auto add_time = [&](const char* key, double Efficiency::*ns) -> Column& {
    return table.add(key, Unit::seconds, [ns](const Efficiency& row) { return row.*ns / 1e9; });
  };
  const PerRow<Mark> if_estimated = table.each(
      [](const Efficiency& row) { return row.is_estimated ? Mark::uncertain : Mark::none; });
  table.add("kind", Unit::none, [](const Efficiency& row) {
    return std::string(row.region == trace::no_function ? "job" : "region");
  });
  table.add("name", Unit::none, name);
  table.add("members", Unit::count,
            [](const Efficiency& row) { return static_cast<std::int64_t>(row.members); });
  add_time("time", &Efficiency::time).shown("Time", 6);
  for (std::size_t i = 0; i < PopFigures::keys.size(); ++i) {
    Column& column = table.add(std::string(PopFigures::keys[i]), Unit::number,
                               [i](const Efficiency& row) { return PopFigures(row).values[i]; });
    column.shown(pop_titles[i], i < first_ideal_figure ? 9 - static_cast<int>(i) : 4)
        .more_is_better = true;
    if (i >= first_ideal_figure) column.mark = if_estimated;
  }
  table
      .add("serial_fraction", Unit::number,
           [](const Efficiency& row) { return number_cell(row.serial_fraction); })
      .shown("Serial", 5);
  table
      .add("thread_efficiency", Unit::number,
           [](const Efficiency& row) { return number_cell(row.thread_efficiency); })
      .more_is_better = true;
  add_time("ideal_time", &Efficiency::ideal_time).mark = if_estimated;
  add_time("mean_useful_time", &Efficiency::mean_useful_time);
  add_time("max_useful_time", &Efficiency::most_useful_time);
  table.add("estimated", Unit::none, &Efficiency::is_estimated);
  table.heading = "Part";
  table.legend = "estimated";
  table.label = table.each([=](const Efficiency& row) { return Label{name(row)}; });
  table.identity = table.each([](const Efficiency& row) { return Identity{{row.region}}; });
  return table;
}

}  // namespace

Section efficiency_section(const Model& model) {
  if (!model.events || model.events->analysis.efficiencies.empty()) return {};
  const Efficiency& row = model.events->analysis.efficiencies.front();
  const bool of_ranks = model.run.world_size > 1;
  const auto [parallel, balance, communication, serialisation, transfer] = PopFigures(row).values;
  const auto time = [](double ns) { return format(ns / 1e9, Unit::seconds); };
  const std::string about = row.is_estimated ? "about " : "";
  Facts facts{{"Parallel", as_percent(parallel),
               fmt::format("on average, {} of {} is {}", time(row.mean_useful_time), time(row.time),
                           of_ranks ? "outside MPI" : "work")},
              {"Load balance", as_percent(balance),
               fmt::format("the busiest has {}", time(row.most_useful_time))},
              {"Communication", as_percent(communication),
               fmt::format("serialisation {}{}, transfer {}{}", about, as_percent(serialisation),
                           about, as_percent(transfer))},
              {of_ranks ? "Ideal network" : "Ideal runtime", about + time(row.ideal_time)}};
  if (of_ranks && row.thread_efficiency) {
    facts.push_back(
        {"Threads", as_percent(*row.thread_efficiency), "of their time outside MPI is work"});
  }
  if (row.serial_fraction)
    facts.push_back({"Serial", as_percent(*row.serial_fraction), "outside parallel regions"});
  return {"Efficiency",
          "of " + counted(static_cast<std::int64_t>(row.members), of_ranks ? "rank" : "thread"),
          std::move(facts)};
}

Report efficiency(const Model& model, const Request& /*request*/) {
  Report report{.rows = efficiency_table(model), .notes = event_notes(model)};
  report.sections = {efficiency_section(model)};
  if (report.rows.size > 1)
    report.sections.push_back({"Regions", "as fractions of 1", report.rows});
  if (model.events && report.rows.size == 0)
    report.notes.emplace_back("The run had neither several ranks of MPI nor threads of OpenMP.");
  report.next_purpose = "who waited for whom";
  report.next = {"--view", "waits"};
  return report;
}

Report critical_path(const Model& model, const Request& /*request*/) {
  using Row = trace::PathFunction;
  TableOf<Row> table(model.events ? model.events->analysis.critical_path : std::vector<Row>{});
  double length = 0;
  for (const Row& row : table.rows()) length += row.time;
  add_code_columns(table, model, table.each([](const Row& row) { return CodeId{row.function}; }));
  table.add("time", Unit::seconds, [](const Row& row) { return row.time / 1e9; })
      .shown("On the path", 9);
  table
      .add("percent", Unit::percent,
           [=](const Row& row) { return 100 * row.time / std::max(length, 1.0); })
      .shown("%", 6);
  table.add("mean_time", Unit::seconds, [](const Row& row) { return row.mean_time / 1e9; })
      .shown("Mean", 8);
  table
      .add("imbalance_time", Unit::seconds,
           [](const Row& row) { return std::max(row.time - row.mean_time, 0.0) / 1e9; })
      .shown("Above the mean", 7);
  table.heading = "Function";
  table.weight = table.each([=](const Row& row) { return row.time / std::max(length, 1.0); });
  Report report{.rows = table, .notes = event_notes(model)};
  report.sections = {{"Critical path",
                      fmt::format("{} of wall time; only its functions can shorten the run",
                                  format(length / 1e9, Unit::seconds)),
                      table}};
  report.next_purpose = "who waited for whom";
  report.next = {"--view", "waits"};
  return report;
}

}  // namespace eaves::views
