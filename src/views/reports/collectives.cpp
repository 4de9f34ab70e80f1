#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "views/events/events.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

using Collective = MpiActivity::Collective;

// One operation over all ranks. A rank that arrives early spends the difference in it.
struct Overall {
  Collective sum;
  std::int64_t least_ns = INT64_MAX;
  std::int64_t most_ns = 0;
  std::int64_t ranks = 0;
};

std::vector<Overall> sum_over_ranks(const std::vector<Collective>& rows) {
  std::map<std::string_view, Overall> by_name;
  for (const Collective& row : rows) {
    Overall& all = by_name[row.name];
    all.sum.name = row.name;
    all.sum.calls += row.calls;
    all.sum.cost += row.cost;
    all.least_ns = std::min(all.least_ns, row.cost.cpu_ns);
    all.most_ns = std::max(all.most_ns, row.cost.cpu_ns);
    ++all.ranks;
  }
  std::vector<Overall> sums;
  sums.reserve(by_name.size());
  for (auto& [name, all] : by_name) sums.push_back(std::move(all));
  std::ranges::stable_sort(sums, std::greater{}, [](const Overall& all) {
    const Cost& cost = all.sum.cost;
    return std::tuple(cost.cpu_ns + cost.wait_ns, cost.mpi_bytes, all.sum.calls);
  });
  return sums;
}

void add_columns(Table& table, const Model& model, const PerRow<const Collective*>& collective) {
  add_calls(table, model, [collective](std::size_t row) { return collective(row)->calls; });
  table.columns.back().priority = 8;
  const auto add = [&](CostField field) -> Column& {
    return add_metric(table, model, field, Covers::other,
                      [collective](std::size_t row) { return collective(row)->cost; });
  };
  add(&Cost::mpi_bytes).shown("Bytes", 7).key = "bytes";
  table.columns.back().has_bar = true;
  add(&Cost::mpi_bytes_sent).key = "bytes_sent";
  add(&Cost::mpi_bytes_received).key = "bytes_received";
  add(&Cost::cpu_ns).priority = 9;
  add(&Cost::wait_ns).priority = 1;
  table.heading = "Operation";
}

// What the events say of one operation on one rank.
struct CallTimes {
  EventSum sum;
  double waited_ns = 0;
  trace::ByteRange bytes;
};
using CallTimesByKey = std::map<std::pair<std::uint32_t, std::string_view>, CallTimes>;

CallTimesByKey call_times_of(const Model& model) {
  CallTimesByKey all;
  if (!model.events) return all;
  const trace::Trace& trace = model.events->trace;
  const trace::Analysis& analysis = model.events->analysis;
  const auto times_of = [&](std::uint32_t rank, std::uint32_t function) -> CallTimes& {
    return all[{rank, function != trace::no_function
                          ? std::string_view(model[CodeId{function}].name)
                          : ""}];
  };
  for (const trace::Lane& lane : trace.lanes) {
    for (const EventSum& part : lane.sums) {
      EventSum& sum =
          times_of(lane.rank->number, model.events->trace.places[part.place].function).sum;
      sum.calls += part.calls;
      sum.time += part.time;
      sum.least_time = std::min(sum.least_time, part.least_time);
      sum.most_time = std::max(sum.most_time, part.most_time);
    }
  }
  for (const trace::WaitSum& wait : analysis.waits)
    times_of(trace.lanes[wait.lane].rank->number, trace.places[wait.place].function).waited_ns +=
        wait.time;
  for (const auto& [key, bytes] : analysis.collective_bytes)
    times_of(key >> 32, static_cast<std::uint32_t>(key)).bytes = bytes;
  return all;
}

void add_event_columns(TableOf<Collective>& table, const Model& model) {
  const auto all = std::make_shared<const CallTimesByKey>(call_times_of(model));
  const auto add = [&](const char* key, Unit unit, auto get) -> Column& {
    return table.add(key, unit, [all, get](const Collective& row) {
      const auto found = all->find({row.rank, row.name});
      return found != all->end() && found->second.sum.calls != 0 ? Cell(get(found->second))
                                                                 : Cell();
    });
  };
  const auto size = [](std::int64_t trace::ByteRange::*end) {
    return [end](const CallTimes& row) {
      return row.bytes.least <= row.bytes.most ? Cell(row.bytes.*end) : Cell();
    };
  };
  add("min_bytes", Unit::bytes, size(&trace::ByteRange::least));
  add("max_bytes", Unit::bytes, size(&trace::ByteRange::most)).shown("Largest", 2);
  add("min_duration", Unit::seconds,
      [](const CallTimes& row) { return seconds(row.sum.least_time); });
  add("mean_duration", Unit::seconds, [](const CallTimes& row) {
    return seconds(row.sum.time) / static_cast<double>(row.sum.calls);
  }).shown("Mean call", 5);
  add("max_duration", Unit::seconds, [](const CallTimes& row) {
    return seconds(row.sum.most_time);
  }).shown("Longest", 3);
  add("late_time", Unit::seconds, [](const CallTimes& row) {
    return row.waited_ns / 1e9;
  }).shown("For others", 6);
}

Table overall_table(const Model& model, std::vector<Overall> sums) {
  TableOf<Overall> table(std::move(sums));
  table.add("ranks", Unit::count, [](const Overall& all) { return all.ranks; }).shown("Ranks", 2);
  add_columns(table, model, table.each([](const Overall& all) { return &all.sum; }));
  const auto time = [&](auto ns) {
    return [&model, ns](const Overall& all) { return time_cell(model, all.*ns); };
  };
  table.add("min_time", Unit::seconds, time(&Overall::least_ns)).shown("Least", 4);
  table.add("max_time", Unit::seconds, time(&Overall::most_ns)).shown("Most", 5);
  table.label = table.each([](const Overall& all) { return Label{all.sum.name}; });
  return table;
}

}  // namespace

Report collectives(const Model& model, const Request& /*request*/) {
  std::vector<Overall> sums = sum_over_ranks(model.mpi.collectives);
  std::map<std::string, std::size_t> places;
  for (const Overall& all : sums) places.emplace(all.sum.name, places.size());
  std::vector<Collective> rows = model.mpi.collectives;
  std::ranges::sort(rows, {},
                    [&](const Collective& row) { return std::pair(places[row.name], row.rank); });

  const auto process = [](const Collective& row) { return fmt::format("rank {}", row.rank); };
  TableOf<Collective> table(std::move(rows));
  table.add("name", Unit::none, [](const Collective& row) { return row.name; });
  table.add("rank", Unit::none, [](const Collective& row) { return std::int64_t{row.rank}; });
  table.add("process", Unit::none, process);
  add_columns(table, model, table.each([](const Collective& row) { return &row; }));
  add_event_columns(table, model);
  table.label = table.each([=](const Collective& row) { return Label{row.name, process(row)}; });

  Report report{.rows = table};
  report.sections = {
      {"Collectives", "summed over all ranks", overall_table(model, std::move(sums))},
      {"By rank", "", table}};
  if (!model.mpi.any) report.notes.emplace_back("The program called no MPI function.");
  report.next_purpose = "which ranks keep the others waiting";
  report.next = {"--view", model.events ? "waits" : "balance"};
  return report;
}

}  // namespace eaves::views
