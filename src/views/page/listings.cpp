#include "views/page/listings.hpp"

#include <fmt/core.h>

#include <map>

#include "views/limits/experiments.hpp"
#include "views/model/callees.hpp"
#include "views/model/lookup.hpp"
#include "views/page/page_tables.hpp"
#include "views/reports/columns.hpp"

namespace eaves::views {
namespace {

// A lighter line is on the page only if its text is.
constexpr double least_line_weight = 0.0005;

struct PageLine {
  LineCost cost;
  CodeId function;
  Cost callees;
};
using PageLines = std::map<Location, PageLine>;

// Inlined library code shows at the user's line, and also in the library's own header.
PageLines own_work(const Model& model) {
  const auto sums_of = [](const Model::Lines& parts) {
    PageLines sums;
    for (const auto& [key, cost] : parts) {
      sums[key.first].cost += cost;
      sums[key.first].function = key.second;
    }
    return sums;
  };
  PageLines lines = sums_of(model.user_lines);
  for (const auto& [location, line] : sums_of(model.lines)) {
    PageLine& shown = lines.try_emplace(location, line).first->second;
    if (line.cost.cost().instructions > shown.cost.cost().instructions) shown = line;
  }
  return lines;
}

void add_callees(const Model& model, PageLines& lines) {
  for (const auto& [location, callees] : callees_by_line(model, [](const Code&) { return true; })) {
    PageLine& line = lines[location];
    line.callees = callees.total;
    if (!line.function) line.function = callees.caller;
  }
}

}  // namespace

Table page_lines(const Model& model) {
  PageLines lines = own_work(model);
  add_callees(model, lines);
  for (const auto& [location, text] : model.excerpts) lines[location];
  std::erase_if(lines, [&](const auto& entry) {
    const auto& [location, line] = entry;
    const double weight =
        std::max(weight_of(model, line.cost.cost()), weight_of(model, line.callees));
    return !model.excerpts.contains(location) && (location.line == 0 || weight < least_line_weight);
  });
  using PageRow = std::pair<Location, PageLine>;
  TableOf<PageRow> table({lines.begin(), lines.end()});
  add_place_columns(table, model, table.each(&PageRow::first));
  add_metrics(table, model, Metric::headline, Covers::other,
              table.each([](const PageRow& row) { return row.second.cost.cost(); }));
  table
      .add("callee_time", Unit::seconds,
           [&](const PageRow& row) { return time_cell(model, row.second.callees.cpu_ns); })
      .titled("Callee time");
  table
      .add("callee_flop", Unit::count,
           [&](const PageRow& row) { return count_cell(model, row.second.callees.flop); })
      .titled("Callee FLOP");
  table.add("code", Unit::none, [](const PageRow& row) { return code_cell(row.second.function); });
  table.add("on_chain", Unit::none, [chains = lines_on_chains(model)](const PageRow& row) {
    return chains.contains(row.first);
  });
  table.add("source", Unit::none, [&](const PageRow& row) {
    const auto found = model.excerpts.find(row.first);
    return found == model.excerpts.end() ? Cell() : Cell(found->second);
  });
  return table;
}

Table page_files(const Model& model) {
  using profile::File;
  std::vector<const File*> files;
  for (const File& file : model.files) {
    if (file.text != File::Text::unknown) files.push_back(&file);
  }
  TableOf<const File*> table(std::move(files));
  table.add("file", Unit::none, &File::path);
  table.add("text", Unit::none, [](const File* file) {
    return std::string(File::text_names[static_cast<std::size_t>(file->text)]);
  });
  return table;
}

Table page_disassembly(const Model& model) {
  using PageRow = const decltype(model.disassembly)::value_type*;
  std::vector<PageRow> rows;
  for (const auto& entry : model.disassembly) rows.push_back(&entry);
  TableOf<PageRow> table(std::move(rows));
  table.add("address", Unit::none,
            [](PageRow row) { return fmt::format("{:#x}", row->first.second); });
  table.add("function", Unit::none, [](PageRow row) { return code_cell(row->second.function); });
  table.add("loop", Unit::none, [](PageRow row) { return code_cell(row->second.loop); });
  add_place_columns(table, model, table.each([](PageRow row) { return row->second.location; }));
  table.add("text", Unit::none, [](PageRow row) { return row->second.text; });
  table.add("on_chain", Unit::none, [](PageRow row) { return row->second.is_on_chain; });
  add_metric(table, model, &Cost::cpu_ns, Covers::other,
             table.each([](PageRow row) { return Cost{.cpu_ns = row->second.cpu_ns}; }));
  table
      .add("executions", Unit::count,
           [&](PageRow row) { return count_cell(model, row->second.executions); })
      .titled("Executed");
  return table;
}

}  // namespace eaves::views
