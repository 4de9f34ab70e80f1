#include <algorithm>
#include <string>

#include "profile/ownership.hpp"
#include "views/limits/experiments.hpp"
#include "views/model/callees.hpp"
#include "views/model/lookup.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

struct Line {
  Location location;
  CodeId function;  // the first, where several share the line
  LineCost cost;
};

// Marks the functions that have code at `location`, and says whether there are any.
bool want_functions_at(const Model& model, Location location,
                       eaves::Table<std::uint8_t, Code>& wanted) {
  bool has_any = false;
  for (const auto& [key, cost] : model.user_lines) {
    if (key.first != location) continue;
    wanted[key.second] = true;
    has_any = true;
  }
  return has_any;
}

// A loop stands for its function here, since lines are not kept by loop.
std::vector<Line> lines_of(const Model& model, const std::string& name) {
  eaves::Table<std::uint8_t, Code> wanted(model.codes.size(), name.empty());
  // Code from a library's header lies at the user's line, unless that library code is asked for.
  bool is_of_library = false;
  for (const CodeId id : name.empty() ? std::vector<CodeId>() : codes_named(model, name)) {
    const Code& code = model[id];
    if (code.library_location.file && want_functions_at(model, code.location, wanted)) continue;
    wanted[code.function] = true;
    const profile::FileId file = model[code.function].location.file;
    is_of_library = is_of_library || (file && profile::is_library_source(model.files[file].path));
  }
  std::vector<Line> lines;
  for (const auto& [key, cost] : is_of_library ? model.lines : model.user_lines) {
    const auto& [location, function] = key;
    if (!wanted[function]) continue;
    if (location.line == 0 || lines.empty() || lines.back().location != location) {
      lines.push_back({location, function});
    }
    lines.back().cost += cost;
  }
  return lines;
}

Label line_label(const Model& model, const Line& line) {
  const std::string& function = model[line.function].name;
  const std::string place = model.place(line.location);
  if (place.empty())
    return {function, model[line.function].is_named() ? "(no line information)" : ""};
  const std::string source = snippet_of(model, line.location);
  if (source.empty()) return {.name = place, .detail = "in " + function, .function = function};
  return {
      .name = place, .detail = ' ' + source, .identifiers = {model.files[line.location.file].path}};
}

}  // namespace

Table hottest_python_lines(const Model& model) {
  constexpr std::size_t lines_shown = 6;
  constexpr double least_weight = 0.01;
  struct Total {
    Line line;
    Cost cost;
  };
  std::vector<Total> totals;
  if (std::ranges::any_of(model.codes, &Code::is_python)) {
    // A Python line's own cost has its native callees already.
    auto callees = callees_by_line(model, &Code::is_python);
    std::map<Location, Total> by_line;
    for (const Line& line : lines_of(model, ""))
      if (model[line.function].is_python) by_line[line.location] = {line, line.cost.cost()};
    for (const auto& [location, called] : callees)
      by_line.try_emplace(location, Total{{location, called.caller}}).first->second.cost +=
          called.total;
    for (const auto& [location, total] : by_line) {
      if (location.line == 0 || weight_of(model, total.cost) < least_weight) continue;
      if (profile::is_users_script(model.files[location.file])) totals.push_back(total);
    }
  }
  std::ranges::stable_sort(totals, is_hotter, &Total::cost);
  totals.resize(std::min(totals.size(), lines_shown));

  TableOf<Total> table(std::move(totals));
  add_place_columns(table, model, table.each([](const Total& row) { return row.line.location; }));
  add_metrics(table, model, Metric::by_line, Covers::other, table.each(&Total::cost));
  table.add("source", Unit::none,
            [&](const Total& row) { return snippet_of(model, row.line.location); });
  show(table, {{"time", 9}, {"flop", 8}});
  table.heading = "Line";
  table.label = table.each([&](const Total& row) { return line_label(model, row.line); });
  table.identity = table.each([](const Total& row) { return Identity{.code = row.line.function}; });
  return table;
}

Report lines(const Model& model, const Request& request) {
  std::vector<Line> rows = lines_of(model, request.of);
  const auto cost = [](const Line& line) { return line.cost.cost(); };
  // One function is read in the order of its source.
  if (request.of.empty()) {
    std::ranges::stable_sort(rows, is_hotter, cost);
  }

  TableOf<Line> table(std::move(rows));
  add_place_columns(table, model, table.each(&Line::location));
  table.add("function", Unit::none, [&](const Line& row) { return model[row.function].name; });
  add_metrics(table, model, Metric::by_line, Covers::other, table.each(cost));
  // Cold calls may have taken some of the native work of a Python line.
  const PerRow<bool> is_exact = table.each([&](const Line& row) {
    return !model[row.function].is_python || !model[row.function].lacks_callees;
  });
  mark_lower_bounds(table, model, 0, is_exact, is_exact);
  column_adder(table, is_exact)("exact", Unit::none, std::identity{});
  show(table, {{"time", 9}, {"flop", 8}, {"bytes", 7}, {"instructions", 3}});
  table.add("source", Unit::none,
            [&](const Line& row) { return text_cell(source_at(model, row.location)); });
  table.heading = "Line";
  const auto is_on_chain = [chains = lines_on_chains(model)](const Line& row) {
    return chains.contains(row.location);
  };
  table.add("on_chain", Unit::none, is_on_chain);
  table.label = table.each([&model, is_on_chain](const Line& row) {
    Label label = line_label(model, row);
    if (is_on_chain(row)) label.remark = "on the critical chain";
    return label;
  });
  table.weight = table.each([&](const Line& row) { return weight_of(model, row.cost.cost()); });
  if (!request.of.empty()) table.top = 50;

  Report report{.rows = table};
  report.sections = {{"Source lines", "each row is the sum over all its calling contexts", table}};
  report.next_purpose = "loops against the roofs";
  report.next = {"--view", "roofline"};
  return report;
}

}  // namespace eaves::views
