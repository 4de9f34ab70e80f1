#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "views/events/events.hpp"
#include "views/model/lookup.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

using trace::WaitSum;

constexpr std::string_view estimate_legend = "estimated";

// The time that all threads with waits, or all compared ones, have had between them.
double available_ns(const Events& events, trace::Pattern pattern) {
  const trace::Trace& trace = events.trace;
  const auto lanes = std::ranges::count_if(trace.lanes, [&](const trace::Lane& lane) {
    return &trace.lanes[lane.rank->main_lane] == &lane ||
           (!is_of_mpi(pattern) && lane.time_in(Event::Kind::body) != 0);
  });
  const std::vector<trace::Efficiency>& rows = events.analysis.efficiencies;
  return static_cast<double>(lanes) *
         (rows.empty() ? static_cast<double>(trace.end) : rows[0].time);
}

std::string cause_text(const Model& model, CodeId function, bool is_in_runtime, bool is_blocked) {
  if (!function) return "cause unknown";
  return model[function].name + (is_in_runtime ? " (in MPI or OpenMP)"
                                 : is_blocked  ? " (blocked)"
                                               : "");
}

// The summary has no room for what is lost by chance in any run.
TableOf<CauseSum> cause_table(const Model& model, double least_share) {
  std::vector<CauseSum> causes = causes_of(model);
  const std::array<double, 2> available{
      model.events ? available_ns(*model.events, trace::Pattern::collective) : 1,
      model.events ? available_ns(*model.events, trace::Pattern::barrier) : 1};
  const auto share = [available](const CauseSum& row) {
    return row.ns / available[is_of_mpi(row.pattern) ? 0 : 1];
  };
  std::erase_if(causes, [&](const CauseSum& row) { return share(row) < least_share; });
  TableOf<CauseSum> table(std::move(causes));
  table.add("pattern", Unit::none, [](const CauseSum& row) { return pattern_name(row.pattern); })
      .shown("Pattern", 8);
  table.add("late", Unit::none, [](const CauseSum& row) { return text_cell(late_ones(row)); })
      .shown("Late", 7);
  table
      .add("waiting_in", Unit::none,
           [&](const CauseSum& row) {
             return model[CodeId{model.events->trace.places[row.greatest->place].function}].name;
           })
      .shown("Waiting in", 4);
  table.add("time", Unit::seconds, [](const CauseSum& row) { return row.ns / 1e9; })
      .shown("Waited", 9)
      .mark = table.each(
      [](const CauseSum& row) { return row.is_estimated ? Mark::uncertain : Mark::none; });
  table.add("percent", Unit::percent, [=](const CauseSum& row) { return 100 * share(row); })
      .shown("Of their time", 5);
  table.heading = "Cause";
  table.legend = estimate_legend;
  table.label = table.each([&](const CauseSum& row) {
    return Label{cause_text(model, row.function, row.is_in_runtime, 2 * row.blocked_ns > row.ns)};
  });
  table.top = 10;
  return table;
}

std::vector<const WaitSum*> selected_waits(const Model& model, const std::string& name) {
  const std::vector<CodeId> codes =
      name.empty() ? std::vector<CodeId>{} : codes_within(model, name);
  std::vector<const WaitSum*> rows;
  if (!model.events) return rows;
  const auto is_named = [&](CodeId id) { return std::ranges::count(codes, id) != 0; };
  for (const WaitSum& wait : model.events->analysis.waits) {
    bool is_selected = name.empty() || is_named({wait.cause.function});
    ContextId at{model.events->trace.places[wait.place].context};
    for (; at && !is_selected; at = model[at].parent) is_selected = is_named(model[at].code);
    if (is_selected) rows.push_back(&wait);
  }
  return rows;
}

Table wait_table(const Model& model, const std::string& name) {
  using Row = const WaitSum*;
  const auto lane = [&](trace::LaneId id) -> auto& { return model.events->trace.lanes[id]; };
  const auto place = [&](Row row) -> auto& { return model.events->trace.places[row->place]; };
  const auto context = [=](Row row) { return ContextId{place(row).context}; };
  const auto cause = [&](Row row) {
    return row->cause.function != trace::no_function ? model[CodeId{row->cause.function}].name : "";
  };
  const auto rank_cell = [](std::int64_t rank) { return rank >= 0 ? Cell(rank) : Cell(); };
  const auto cause_rank = [=](Row row) -> std::int64_t {
    return row->cause.lane ? std::int64_t{lane(row->cause.lane).rank->number} : row->late_rank;
  };

  TableOf<Row> table(selected_waits(model, name));
  table.add("pattern", Unit::none, [](Row row) { return pattern_name(row->pattern); })
      .shown("Pattern", 7);
  table
      .add("name", Unit::none,
           [&, place](Row row) { return model[CodeId{place(row).function}].name; })
      .names = Names::code;
  table.add("path", Unit::none, [&, context](Row row) { return model.path_of(context(row)); });
  add_place_columns(table, model, table.each([&, context](Row row) {
    return model[model[context(row)].function].call_site;
  }));
  table.add("rank", Unit::none,
            [=](Row row) { return std::int64_t{lane(row->lane).rank->number}; });
  table.add("thread", Unit::none,
            [=](Row row) { return std::int64_t{lane(row->lane).header->thread}; });
  table.add("process", Unit::none, [&](Row row) { return lane_name(model, row->lane); })
      .shown("Who", 8);
  Column& time = table.add("time", Unit::seconds, [](Row row) { return row->time / 1e9; });
  time.shown("Waited", 10).adds_up = true;
  time.mark = table.each([](Row row) { return row->is_estimated ? Mark::uncertain : Mark::none; });
  table
      .add("waits", Unit::count,
           [](Row row) {
             return row->waits ? Cell(std::int64_t{std::llround(*row->waits)}) : Cell();
           })
      .shown("Times", 2);
  table.add("late_rank", Unit::none, [=](Row row) { return rank_cell(row->late_rank); });
  table.add("cause_rank", Unit::none, [=](Row row) { return rank_cell(cause_rank(row)); });
  table.add("cause_thread", Unit::none, [=](Row row) {
    return row->cause.lane ? Cell(std::int64_t{lane(row->cause.lane).header->thread}) : Cell();
  });
  table
      .add("cause_process", Unit::none,
           [&](Row row) {
             return row->cause.lane ? Cell(lane_name(model, row->cause.lane)) : Cell();
           })
      .shown("For", 6);
  table.add("cause", Unit::none, [=](Row row) { return text_cell(cause(row)); })
      .shown("Cause", 9)
      .keeps_end = true;
  table.add("cause_blocked", Unit::none, [](Row row) { return row->cause.is_blocked; });
  table.add("cause_in_runtime", Unit::none, [](Row row) { return row->cause.is_in_runtime; });
  table.add("estimated", Unit::none, [](Row row) { return row->is_estimated; });

  table.heading = "Waiting in";
  table.legend = estimate_legend;
  table.top = 15;
  table.label = table.each([&, place](Row row) {
    return Label{.name = model[CodeId{place(row).function}].name,
                 .detail = "in " + model[CodeId{place(row).owner}].name,
                 .function = model[CodeId{place(row).owner}].name};
  });
  const double most = table.size != 0 ? table.rows().front()->time : 1;
  table.weight = table.each([most](Row row) { return row->time / most; });
  table.identity = table.each([&, lane, place, context, cause, cause_rank](Row row) {
    const std::string rest = fmt::format("{} {} {} {}", pattern_name(row->pattern), cause_rank(row),
                                         cause(row), join(model.path_of(context(row)), " "));
    const trace::Lane& own = lane(row->lane);
    return Identity{.code = {place(row).function},
                    .position = {trace::Analysis::pair_of(own.rank->number, own.header->thread),
                                 std::hash<std::string>{}(rest) >> 8}};
  });
  return table;
}

}  // namespace

Section top_waits(const Model& model) {
  constexpr double least_share = 0.02;
  TableOf<CauseSum> table = cause_table(model, least_share);
  table.top = 3;
  std::string subtitle = "summed over all who waited; --view waits says where";
  if (model.events && model.events->is_crowded()) {
    subtitle += fmt::format("; threads lacked a core for {} of their time",
                            format(100 * model.events->crowding, Unit::percent));
  }
  return {"Waits", subtitle, table};
}

Report waits(const Model& model, const Request& request) {
  constexpr double least_share = 0.001;
  Report report{.rows = wait_table(model, request.of), .notes = event_notes(model)};
  if (request.of.empty())
    report.sections.push_back(
        {"Causes", "summed over all who waited", cause_table(model, least_share)});
  report.sections.push_back({"Waits", "by call path, waiting thread and cause", report.rows});
  report.next_purpose = "when they happened";
  report.next = {"--view", "timeline"};
  return report;
}

}  // namespace eaves::views
