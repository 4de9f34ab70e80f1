#include "views/reports/view.hpp"

#include <array>

#include "base/error.hpp"
#include "views/model/lookup.hpp"
#include "views/model/nearest.hpp"

namespace eaves::views {
namespace {

using Measures = decltype(View::measures);
constexpr Measures self_measures{"self_time", "self_flop", "self_instructions", "self_bytes"};
constexpr Measures dot_measures{"time", "flop", "instructions", "bytes"};
constexpr EventNeeds events_in_passing{EventNeeds::Use::in_passing};
constexpr EventNeeds all_events{EventNeeds::Use::always};

constexpr std::array views{
    View{.name = "summary",
         .purpose = "the totals and the hottest loops",
         .make = summary,
         .takes_name = false,
         .comparable = true,
         .needs_source = true,
         .needs_members = true,
         .events = events_in_passing,
         .measures = dot_measures},
    View{.name = "bottom-up",
         .purpose = "functions and loops, each summed over its calling contexts",
         .make = bottom_up,
         .comparable = true,
         .measures = self_measures},
    View{.name = "top-down",
         .purpose = "the call tree, one row for each calling context",
         .make = top_down,
         .comparable = true,
         .measures = {"total_time", "total_flop", "total_instructions", "total_bytes"}},
    View{.name = "analytics",
         .purpose = "all about one function or loop",
         .make = analytics,
         .needs_source = true},
    View{.name = "lines", .purpose = "source lines", .make = lines, .needs_source = true},
    View{.name = "roofline",
         .purpose = "loops against the machine's roofs",
         .make = roofline,
         .comparable = true,
         .needs_source = true,
         .measures = dot_measures},
    View{.name = "bottlenecks",
         .purpose = "what limits each hot loop, and an account of its time",
         .make = bottlenecks,
         .comparable = true,
         .needs_source = true,
         .measures = dot_measures},
    View{.name = "access",
         .purpose = "the stride and the variable of each memory access in a loop",
         .make = access,
         .comparable = true,
         .needs_source = true,
         .measures = {"count"}},
    View{.name = "locality",
         .purpose = "each loop's strides, trips, footprint and cache traffic",
         .make = locality,
         .comparable = true,
         .measures = {"time", "l2_bytes", "dram_bytes", "footprint"}},
    View{.name = "dependencies",
         .purpose = "which loops may be vectorised or run in parallel",
         .make = dependencies,
         .comparable = true,
         .needs_source = true,
         .measures = {"total_time", "iterations"}},
    View{.name = "balance",
         .purpose = "how evenly ranks or threads share each function",
         .make = balance,
         .comparable = true,
         .needs_members = true,
         .measures = self_measures},
    View{"callers", "the callers and callees of one function", callers},
    View{.name = "messages",
         .purpose = "which MPI rank sent how much to which",
         .make = messages,
         .takes_name = false,
         .comparable = true,
         .needs_members = true,
         .events = events_in_passing,
         .measures = {"bytes", "messages"}},
    View{.name = "collectives",
         .purpose = "MPI's collective operations, by rank",
         .make = collectives,
         .takes_name = false,
         .needs_members = true,
         .events = events_in_passing},
    View{.name = "waits",
         .purpose = "which rank or thread waited for which, and because of what",
         .make = waits,
         .comparable = true,
         .events = all_events,
         .measures = {"time"}},
    View{.name = "efficiency",
         .purpose = "parallel efficiency, load balance and communication",
         .make = efficiency,
         .takes_name = false,
         .comparable = true,
         .events = all_events,
         .measures = {"parallel_efficiency", "time"}},
    View{.name = "critical-path",
         .purpose = "the functions that decided how long the run took",
         .make = critical_path,
         .takes_name = false,
         .events = all_events},
    View{.name = "timeline",
         .purpose = "what each rank or thread did when",
         .make = timeline,
         .takes_name = false,
         .events = {EventNeeds::Use::always, 1'000'000}},
    View{.name = "advice",
         .purpose = "what to change, by the time that it might gain",
         .make = advice,
         .needs_source = true,
         .needs_members = true,
         .events = all_events},
};

}  // namespace

std::span<const View> all_views() { return views; }

const View& view_named(std::string_view name) {
  std::vector<std::string> names;
  for (const View& view : views) {
    if (view.name == name) return view;
    names.emplace_back(view.name);
  }
  fail("there is no view '{}'; {}", name, suggest_or_list(name, names));
}

Report make_report(const View& view, const Model& model, const Request& request) {
  if (!view.takes_name && !request.of.empty()) {
    fail("the {} view takes no --of; try --view analytics", view.name);
  }
  Report report = view.make(model, request);
  report.view = view.name;
  report.complete = model.run.complete;
  report.notes.insert(report.notes.begin(), model.run.notes.begin(), model.run.notes.end());
  for (Section& section : report.sections) {
    Table* table = std::get_if<Table>(&section.body);
    if (!table) continue;
    if (request.top) {
      table->top = *request.top;
    } else if (request.of.empty() && table->size > table->top) {
      table->least_weight = notable_weight;
    }
  }
  return report;
}

}  // namespace eaves::views
