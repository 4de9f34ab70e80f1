#include <algorithm>
#include <map>

#include "memory/geometry.hpp"
#include "views/model/access_model.hpp"
#include "views/model/lookup.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

using memory::Pattern;

struct LoopRow {
  CodeId loop;
  profile::Access all;  // its accesses added up
  profile::LoopSpan span;
};

std::vector<LoopRow> loop_rows(const Model& model, const std::string& name) {
  const auto selected = loops_selected(model, name);
  std::map<CodeId, LoopRow> by_loop;
  for (const auto& [loop, span] : model.access.spans) by_loop[loop].span = span;
  for (const auto& [key, access] : model.access.rows) by_loop[key.site].all += access;

  std::vector<LoopRow> rows;
  for (auto& [loop, row] : by_loop) {
    if (!loop || !model[loop].is_loop() || selected[loop] == 0) continue;
    row.loop = loop;
    // A loop that was entered once needs no tracing for this.
    const Code& code = model[loop];
    if (code.calls == 1) row.span.fewest_trips = row.span.most_trips = code.iterations;
    rows.push_back(row);
  }
  std::ranges::stable_sort(rows, is_hotter,
                           [&](const LoopRow& row) { return model[row.loop].self; });
  return rows;
}

Cell share_cell(profile::Access all, std::initializer_list<Pattern> patterns) {
  std::int64_t part = 0;
  std::int64_t whole = 0;
  for (const Pattern pattern : patterns) part += all.count_of(pattern);
  for (const std::int64_t count : all.counts) whole += count;
  return percent_cell(part, whole);
}

Cell if_seen(std::int64_t count) { return count != 0 ? Cell(count) : Cell(); }

}  // namespace

Report locality(const Model& model, const Request& request) {
  require_accesses(model);
  TableOf<LoopRow> table(loop_rows(model, request.of));
  table.add("id", Unit::none, [&](const LoopRow& row) { return id_of(model, row.loop); });
  add_code_columns(table, model, table.each(&LoopRow::loop));
  add_metric(table, model, &Cost::cpu_ns, Covers::dot,
             table.each([&](const LoopRow& row) { return model[row.loop].self; }));
  table
      .add("percent_unit", Unit::percent,
           [](const LoopRow& row) {
             return share_cell(row.all, {Pattern::uniform, Pattern::unit});
           })
      .more_is_better = true;
  table.add("percent_constant", Unit::percent,
            [](const LoopRow& row) { return share_cell(row.all, {Pattern::constant}); });
  table.add("percent_variable", Unit::percent, [](const LoopRow& row) {
    return share_cell(row.all, {Pattern::irregular, Pattern::gather});
  });
  cover_from(table, 0, Covers::dot);
  table.add("footprint", Unit::bytes,
            [](const LoopRow& row) { return if_seen(row.span.footprint_bytes); });
  // Bursts miss the lines that were touched only between them.
  const bool is_partial = !model.access.tracing.exact;
  if (is_partial) table.columns.back().mark = [](std::size_t) { return Mark::at_least; };
  table.add("footprint_is_lower_bound", Unit::none, [=](const LoopRow&) { return is_partial; });
  table
      .add("percent_line_used", Unit::percent,
           [&](const LoopRow& row) {
             const profile::CacheTraffic traffic = model.access.traffic_of(row.loop);
             return percent_cell(
                 traffic.bytes_used,
                 traffic.lines_fetched * static_cast<std::int64_t>(memory::line_bytes));
           })
      .more_is_better = true;
  table.columns.back().covers = Covers::dot;
  table.add("min_trips", Unit::count,
            [](const LoopRow& row) { return if_seen(row.span.fewest_trips); });
  table.add("mean_trips", Unit::number, [&](const LoopRow& row) {
    const Code& loop = model[row.loop];
    if (loop.calls == 0) return Cell();
    return Cell(static_cast<double>(loop.iterations) / static_cast<double>(loop.calls));
  });
  table.add("max_trips", Unit::count,
            [](const LoopRow& row) { return if_seen(row.span.most_trips); });
  add_cache_columns(table, model, table.each(&LoopRow::loop));
  table.weight =
      table.each([&](const LoopRow& row) { return weight_of(model, model[row.loop].self); });
  table.top = 10;

  show(table, {{"time", 9},
               {"percent_unit", "Unit stride", 8},
               {"footprint", "Footprint", 7},
               {"percent_line_used", "Line used", 6},
               {"mean_trips", "Trip count", 0},
               {"l2_bytes", "L2", 3},
               {"l3_bytes", "L3", 0},
               {"dram_bytes", "DRAM", 5}});

  Table strides = table;
  show(strides, {{"percent_unit", "Unit", 9},
                 {"percent_constant", "Constant", 9},
                 {"percent_variable", "Variable", 9},
                 {"min_trips", "Min trips", 4},
                 {"mean_trips", "Mean", 5},
                 {"max_trips", "Max", 4}});
  Table caches = table;
  show(caches, {{"footprint", "Footprint", 9},
                {"percent_line_used", "Line used", 8},
                {"l2_bytes", "L2", 5},
                {"l3_bytes", "L3", 6},
                {"dram_bytes", "DRAM", 7}});

  Report report{.rows = table};
  report.sections = {{"Strides and trips", describe_tracing(model), strides},
                     {"Caches", describe_cache_model(model), caches}};
  report.next_purpose = "the level that bounds each loop";
  report.next = {"--view", "roofline"};
  return report;
}

}  // namespace eaves::views
