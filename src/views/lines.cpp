#include <algorithm>
#include <tuple>

#include "views/columns.hpp"
#include "views/lookup.hpp"
#include "views/view.hpp"

namespace eaves::views {
namespace {

struct Line {
  Location location;
  CodeId function;  // the first, where several share the line
  LineCost cost;
};

// A loop stands for its function here, since lines are not kept by loop.
std::vector<Line> lines_of(const Model& model, const std::string& name) {
  eaves::Table<std::uint8_t, Code> wanted(model.codes.size(), name.empty());
  if (!name.empty()) {
    for (const CodeId id : codes_named(model, name)) wanted[model[id].function] = true;
  }
  std::vector<Line> lines;
  for (const auto& [key, cost] : model.lines) {
    const auto& [location, function] = key;
    if (!wanted[function]) continue;
    if (location.line == 0 || lines.empty() || lines.back().location != location) {
      lines.push_back({location, function});
    }
    lines.back().cost += cost;
  }
  return lines;
}

Cost as_cost(const LineCost& line) {
  return {.instructions = line.instructions, .flop = line.flop, .cpu_ns = line.cpu_ns};
}

Label line_label(const Model& model, const Line& line) {
  const std::string& function = model[line.function].name;
  const std::string place = model.place(line.location);
  if (place.empty()) return {function, function.starts_with('[') ? "" : "(no line information)"};
  std::string source = source_at(model, line.location);
  source.erase(0, source.find_first_not_of(" \t"));
  return {place, source.empty() ? "in " + function : ' ' + source};
}

}  // namespace

Report lines(const Model& model, const Request& request) {
  std::vector<Line> rows = lines_of(model, request.of);
  // One function is read in the order of its source.
  if (request.of.empty()) {
    std::ranges::stable_sort(rows, is_hotter, [](const Line& line) { return as_cost(line.cost); });
  }

  TableOf<Line> table(std::move(rows));
  table.add("file", Unit::none, [&](const Line& row) { return file_cell(model, row.location); });
  table.add("line", Unit::none, [](const Line& row) { return line_cell(row.location); });
  table.add("function", Unit::none, [&](const Line& row) { return model[row.function].name; });
  table
      .add("time", Unit::seconds,
           [&](const Line& row) { return time_cell(model, row.cost.cpu_ns); })
      .shown("Time", 9);
  table.add("flop", Unit::count, [&](const Line& row) { return count_cell(model, row.cost.flop); })
      .shown("FLOP", 8);
  table
      .add("bytes", Unit::bytes, [&](const Line& row) { return count_cell(model, row.cost.bytes); })
      .shown("Bytes", 7);
  table
      .add("instructions", Unit::count,
           [&](const Line& row) { return count_cell(model, row.cost.instructions); })
      .shown("Instructions", 3);
  table.add("source", Unit::none,
            [&](const Line& row) { return text_cell(source_at(model, row.location)); });
  table.heading = "Line";
  table.label = table.each([&](const Line& row) { return line_label(model, row); });
  table.weight = table.each([&](const Line& row) { return weight_of(model, as_cost(row.cost)); });
  if (!request.of.empty()) table.top = 50;

  Report report{.rows = table};
  report.sections = {{"Source lines", "each row is the sum over all its calling contexts", table}};
  report.next_purpose = "loops against the roofs";
  report.next = {"--view", "roofline"};
  return report;
}

}  // namespace eaves::views
