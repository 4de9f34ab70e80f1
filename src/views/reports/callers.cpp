#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "profile/names.hpp"
#include "views/model/call_edges.hpp"
#include "views/model/lookup.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

// All calls between the chosen function and one other. The costs are those of the callee.
struct Edge : Figures {
  bool is_callee = false;
  CodeId other;
};

bool has_cold_calls(const Model& model, CodeId code) {
  return model.has_lower_bounds && std::ranges::any_of(model[code].contexts, [&](ContextId id) {
           const ContextId caller = model.caller_of(id);
           return model[id].is_partial ||
                  (caller && model[model[caller].code].bare_name == profile::cold_row.name);
         });
}

std::vector<Edge> edges_of(const Model& model, const std::vector<CodeId>& codes) {
  eaves::Table<std::uint8_t, Code> chosen(model.codes.size());
  for (const CodeId id : codes) chosen[id] = true;
  const auto edge_of = [&](ContextId id) {
    const CallerAndCallee ends = ends_of(model, id);
    return chosen[ends.first] || chosen[ends.second] ? std::optional(ends) : std::nullopt;
  };
  const auto self_of = [&](ContextId id) -> Cost { return model.self_of(id); };

  std::map<std::pair<bool, CodeId>, Edge> edges;
  for (const CallEdge& calls : call_edges(model, edge_of, self_of)) {
    const auto add = [&](bool is_callee, CodeId other) {
      Edge& edge = edges.try_emplace({is_callee, other}, Edge{{}, is_callee, other}).first->second;
      edge.has_calls |= calls.figures.has_calls;
      edge.calls += calls.figures.calls;
      edge.self += calls.figures.self;
      edge.total += calls.figures.total;
      // A cold call is counted under no caller but its row.
      edge.is_self_exact &= !has_cold_calls(model, calls.ends.second);
      edge.is_total_exact &= edge.is_self_exact && !model[calls.ends.second].lacks_callees;
    };
    const auto [caller, callee] = calls.ends;
    if (chosen[callee]) add(false, caller);
    if (chosen[caller] && !model[callee].is_loop()) add(true, callee);
  }

  std::vector<Edge> sorted;
  sorted.reserve(edges.size());
  for (const auto& [key, edge] : edges) sorted.push_back(edge);
  std::ranges::stable_sort(sorted, [](const Edge& a, const Edge& b) {
    return a.is_callee != b.is_callee ? b.is_callee : is_hotter(a.total, b.total);
  });
  return sorted;
}

Table edge_table(const Model& model, std::vector<Edge> edges, std::string heading) {
  TableOf<Edge> table(std::move(edges));
  table.add("relation", Unit::none,
            [](const Edge& row) { return std::string(row.is_callee ? "callee" : "caller"); });
  add_code_columns(table, model, table.each(&Edge::other));
  add_calls(table, model, table.each(&Edge::known_calls));
  add_metrics(table, model, Metric::headline, Covers::self, table.each(&Edge::self));
  add_metrics(table, model, Metric::headline, Covers::total, table.each(&Edge::total));
  add_metric(table, model, &Cost::wait_ns, Covers::total, table.each(&Edge::total));
  add_quotient(table, time_per_call);
  add_exactness(table, model, 0, table.each(&Edge::is_self_exact),
                table.each(&Edge::is_total_exact));
  show(table, {{"total_time", 9},
               {"self_time", 6},
               {"wait_time", 1},
               {"calls", 8},
               {"self_time_per_call", 3},
               {"total_flop", 7},
               {"total_bytes", 4}});
  table.heading = std::move(heading);
  table.weight = table.each([&](const Edge& row) { return weight_of(model, row.total); });
  return table;
}

}  // namespace

Report callers(const Model& model, const Request& request) {
  if (request.of.empty()) fail("the callers view needs a function; name one with --of NAME");
  const std::vector<CodeId> codes = codes_named(model, request.of);
  const std::vector<Edge> edges = edges_of(model, codes);
  const auto callees = std::ranges::find_if(edges, &Edge::is_callee);
  const std::string& name = codes.size() == 1 ? model[codes.front()].name : request.of;

  Report report{.rows = edge_table(model, edges, "")};
  report.sections = {{"Callers of " + name, "its work under each, summed over all contexts",
                      edge_table(model, {edges.begin(), callees}, "Caller")},
                     {"Callees of " + name, "their work under it, summed over all contexts",
                      edge_table(model, {callees, edges.end()}, "Callee")}};
  if (edges.empty()) report.sections = {{name, "", Facts{{"Calls", "it has no caller or callee"}}}};
  report.next_purpose = "each of its calling contexts";
  report.next = {"--view", "top-down", "--of", request.of};
  return report;
}

}  // namespace eaves::views
