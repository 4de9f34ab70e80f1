#include <algorithm>

#include "views/model/lookup.hpp"
#include "views/reports/blocked.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

Table only(const TableOf<CodeId>& table, const Model& model, bool loops) {
  Table part = rows_where(
      table, [&](std::size_t row) { return model[table.rows()[row]].is_loop() == loops; });
  part.heading = loops ? "Loop" : "Function";
  part.top = loops ? 10 : 15;
  return part;
}

}  // namespace

Report bottom_up(const Model& model, const Request& request) {
  TableOf<CodeId> table(hottest_self_first(model, codes_within(model, request.of)));
  add_bottom_up_columns(table, model, table.each(std::identity{}));
  table.weight = table.each([&](CodeId id) { return weight_of(model, model[id].self); });
  show(table, {{"self_time", 9},
               {"self_time_percent", "%", 3},
               {"total_time", 7},
               {"wait_time", 1},
               {"calls", 6},
               {"self_time_per_call", 2},
               {"self_flop", 8},
               {"total_flop", 4},
               {"self_bytes", 5},
               {"mpi_bytes", 3}});

  Table loops = only(table, model, true);
  show(loops, {{"self_time", 9},
               {"self_time_percent", "%", 3},
               {"total_time", 4},
               {"calls", "Entries", 2},
               {"iterations", 6},
               {"self_flop", 8},
               {"self_bytes", 5},
               {"gflops", 7}});

  Report report{.rows = table};
  report.sections = {
      {"Bottom-up", "each row is the sum over all its calling contexts", only(table, model, false)},
      {"Loops", "the same work again, by loop", std::move(loops)}};
  if (request.of.empty()) report.sections.push_back(blocked_section(model));
  const auto hottest =
      std::ranges::find_if(table.rows(), [&](CodeId id) { return !model[id].is_overhead(); });
  if (hottest != table.rows().end()) {
    report.next_purpose = "a closer look at the hottest row";
    report.next = {"--view", "analytics", "--of", handle_of(model, *hottest)};
  }
  return report;
}

}  // namespace eaves::views
