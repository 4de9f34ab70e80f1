#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

using Collective = Traffic::Collective;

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
    all.sum.cpu_ns += row.cpu_ns;
    all.sum.wait_ns += row.wait_ns;
    all.sum.samples += row.samples;
    all.sum.volume += row.volume;
    all.least_ns = std::min(all.least_ns, row.cpu_ns);
    all.most_ns = std::max(all.most_ns, row.cpu_ns);
    ++all.ranks;
  }
  std::vector<Overall> sums;
  sums.reserve(by_name.size());
  for (auto& [name, all] : by_name) sums.push_back(std::move(all));
  std::ranges::stable_sort(sums, std::greater{}, [](const Overall& all) {
    return std::tuple(all.sum.cpu_ns + all.sum.wait_ns, all.sum.volume.bytes, all.sum.calls);
  });
  return sums;
}

void add_columns(Table& table, const Model& model, const PerRow<const Collective*>& collective) {
  const auto add = [&](std::string key, Unit unit, auto get) -> Column& {
    const auto cell = [collective, get](std::size_t row) { return Cell(get(*collective(row))); };
    table.columns.push_back({std::move(key), cell, unit});
    return table.columns.back();
  };
  add("calls", Unit::count, [&](const Collective& row) {
    return count_cell(model, row.calls);
  }).shown("Calls", 8);
  add("bytes", Unit::bytes, [&](const Collective& row) {
    return count_cell(model, row.volume.bytes);
  }).shown("Bytes", 7);
  add("bytes_sent", Unit::bytes,
      [&](const Collective& row) { return count_cell(model, row.volume.bytes_sent); });
  add("bytes_received", Unit::bytes,
      [&](const Collective& row) { return count_cell(model, row.volume.bytes_received); });
  add("time", Unit::seconds, [&](const Collective& row) { return time_cell(model, row.cpu_ns); })
      .shown("Time", 9)
      .samples = [collective](std::size_t row) { return collective(row)->samples; };
  add("wait_time", Unit::seconds, [&](const Collective& row) {
    return wait_cell(model, row.wait_ns);
  }).shown("Waiting", 1);
  table.heading = "Operation";
}

Table overall_table(const Model& model, std::vector<Overall> sums) {
  TableOf<Overall> table(std::move(sums));
  table.add("ranks", Unit::count, [](const Overall& all) { return all.ranks; }).shown("Ranks", 2);
  add_columns(table, model, table.each([](const Overall& all) { return &all.sum; }));
  table
      .add("min_time", Unit::seconds,
           [&](const Overall& all) { return time_cell(model, all.least_ns); })
      .shown("Least", 4);
  table
      .add("max_time", Unit::seconds,
           [&](const Overall& all) { return time_cell(model, all.most_ns); })
      .shown("Most", 5);
  table.label = table.each([](const Overall& all) { return Label{all.sum.name}; });
  return table;
}

}  // namespace

Report collectives(const Model& model, const Request& /*request*/) {
  std::vector<Overall> sums = sum_over_ranks(model.traffic.collectives);
  std::map<std::string, std::size_t> places;
  for (const Overall& all : sums) places.emplace(all.sum.name, places.size());
  std::vector<Collective> rows = model.traffic.collectives;
  std::ranges::sort(rows, {},
                    [&](const Collective& row) { return std::pair(places[row.name], row.rank); });

  const auto process = [](const Collective& row) { return fmt::format("rank {}", row.rank); };
  TableOf<Collective> table(std::move(rows));
  table.add("name", Unit::none, [](const Collective& row) { return row.name; });
  table.add("rank", Unit::none, [](const Collective& row) { return std::int64_t{row.rank}; });
  table.add("process", Unit::none, process);
  add_columns(table, model, table.each([](const Collective& row) { return &row; }));
  table.label = table.each([=](const Collective& row) { return Label{row.name, process(row)}; });

  Report report{.rows = table};
  report.sections = {
      {"Collectives", "summed over all ranks", overall_table(model, std::move(sums))},
      {"By rank", "", table}};
  if (!model.traffic.any) report.notes.emplace_back("The program called no MPI function.");
  report.next_purpose = "which ranks keep the others waiting";
  report.next = {"--view", "balance"};
  return report;
}

}  // namespace eaves::views
