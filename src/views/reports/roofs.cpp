#include "views/reports/roofs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "views/model/rates.hpp"
#include "views/reports/columns.hpp"

namespace eaves::views {
namespace {

using machine::Roof;

Table all_rows(const std::vector<Roof>& roofs) {
  TableOf<Roof> table(roofs);
  table.add("kind", Unit::none, [](const Roof& roof) {
    return std::string(roof.kind == Roof::Kind::compute ? "compute" : "memory");
  });
  table.add("name", Unit::none, [](const Roof& roof) { return roof.limit.name(); });
  table.add("precision", Unit::none,
            [](const Roof& roof) { return text_cell(std::string(isa::name_of(roof.precision))); });
  table.add("threads", Unit::none, [](const Roof& roof) { return std::int64_t{roof.threads}; });
  table.add("value", Unit::number, &Roof::value);
  table.add("spread", Unit::number, &Roof::spread);
  return table;
}

// A row for each roof of one kind, with the thread counts side by side.
Table side_by_side(const std::vector<Roof>& roofs, Roof::Kind kind) {
  std::vector<Roof> limits = roofs_for(roofs, 1);
  std::erase_if(limits, [&](const Roof& roof) { return roof.kind != kind; });
  std::ranges::stable_sort(limits, std::greater{}, &Roof::precision);
  std::set<std::uint32_t> thread_counts;
  for (const Roof& roof : roofs) thread_counts.insert(roof.threads);

  TableOf<Roof> table(std::move(limits));
  for (const std::uint32_t threads : thread_counts) {
    const auto measured = [&](double Roof::*figure, double factor) {
      return [=](const Roof& limit) {
        const auto found = std::ranges::find_if(roofs, [&](const Roof& roof) {
          return roof.threads == threads && same_limit(roof, limit);
        });
        return found == roofs.end() ? Cell{} : Cell{factor * (*found).*figure};
      };
    };
    table.add("", Unit::number, measured(&Roof::value, 1)).shown(counted(threads, "thread"), 9);
    table.add("", Unit::percent, measured(&Roof::spread, 100)).shown("Spread", 5);
  }
  table.heading = "Roof";
  table.label = table.each([](const Roof& roof) { return Label{title_of(roof)}; });
  table.top = table.size;
  return table;
}

Table constants_table(const machine::Constants& constants) {
  using Row = std::pair<std::string, double>;
  std::vector<Row> rows;
  for_each_constant(constants, [&](const char*, const char* title, double ns) {
    if (ns > 0 && *title != '\0') rows.emplace_back(title, ns);
  });
  TableOf<Row> table(std::move(rows));
  table.add("", Unit::number, &Row::second).shown("Time", 9);
  table.heading = "Event";
  table.label = table.each([](const Row& row) { return Label{row.first}; });
  table.top = table.size;
  return table;
}

}  // namespace

Report roofs_report(const machine::Machine& machine, const std::vector<Roof>& roofs,
                    const machine::Constants& constants) {
  Report report{.view = "roofs", .rows = all_rows(roofs)};
  report.sections = {
      {"Machine", "", Facts{{"CPU", machine.cpu, counted(machine.cores, "usable core")}}},
      {"Compute", "GFLOP/s", side_by_side(roofs, Roof::Kind::compute)},
      {"Memory", "GB/s that instructions load and store", side_by_side(roofs, Roof::Kind::memory)}};
  if (constants.are_measured())
    report.sections.push_back({"Latencies", "ns, for one thread", constants_table(constants)});
  if (constants.usable_l3_share > 0 && constants.usable_l3_share < 1) {
    report.notes.push_back(
        fmt::format("Only about {:.0f}% of L3 kept its data, as when other guests share a host. A "
                    "plain run models that much.",
                    100 * constants.usable_l3_share));
  }

  if (machine::are_provisional(roofs)) {
    report.notes.emplace_back(
        "The machine was busy while these were measured, so they are provisional and may be low. "
        "When it is quiet, Eaves measures again; `eaves roofs --refresh` does so at once.");
  }
  if (std::ranges::none_of(
          roofs, [](const Roof& roof) { return roof.limit.resource == machine::Resource::dram; })) {
    report.notes.emplace_back(
        "Too little memory was free to measure DRAM. With more, run `eaves roofs --refresh`.");
  }
  report.next_purpose = "a program's loops against these roofs";
  report.next = {"eaves", "run", "--", "./app"};
  return report;
}

}  // namespace eaves::views
