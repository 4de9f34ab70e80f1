#include <fmt/core.h>

#include <algorithm>

#include "views/model/access_model.hpp"
#include "views/model/lookup.hpp"
#include "views/model/rates.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/dots.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

constexpr std::size_t letters = 26;

// Dots under the roofs of the first of them. Rows that ran on other threads have other roofs, which
// the table gives.
Section chart_section(const Model& model, const TimedCost& first, std::vector<Chart::Dot> dots) {
  const isa::Precision precision = main_precision(first);
  std::vector<machine::Roof> roofs = roofs_over(model, first.timing);
  std::erase_if(roofs, [&](const machine::Roof& roof) {
    const bool is_other = roof.kind == machine::Roof::Kind::compute && roof.precision != precision;
    return is_other || !(roof.value > 0);
  });
  const std::string subtitle =
      fmt::format("{} roofs for {} on {}", isa::name_of(precision),
                  counted(std::max(first.timing.threads, 1U), "thread"), model.machine.cpu);
  return {"Roofline", subtitle, Chart{std::move(roofs), std::move(dots)}};
}

}  // namespace

Report roofline(const Model& model, const Request& request) {
  std::vector<CodeId> codes = codes_within(model, request.of);
  std::erase_if(codes, [&](CodeId id) { return !is_on_roofline(model[id]); });
  TableOf<CodeId> table = dot_table(model, std::move(codes));
  table.top = request.top.value_or(10);
  if (!model.experiments.empty()) {
    show(table, {{"time", 9},
                 {"threads", "Threads", model.timing.threads > 1 ? 3 : 0},
                 {"flop", 2},
                 {"intensity", 7},
                 {"gflops", 8},
                 {"attainable_gflops", 5},
                 {"attainable_roof", 4},
                 {"limit_text", 6}});
  }

  if (model.access.collected()) {
    add_cache_columns(table, model, table.each(std::identity{}));
    add_level_columns(table, model, table.each(std::identity{}));
  }

  Report report{.rows = table};
  if (table.size == 0) {
    const char* why = model.run.counted ? "no floating-point operations ran"
                                        : "this result has no counts; `eaves run` collects them";
    report.sections = {{"Roofline", "", Facts{{"Nothing to draw", why}}}};
    report.next_purpose = "where the time went";
    report.next = {"--view", "bottom-up"};
    return report;
  }

  std::vector<Chart::Dot> dots;
  std::vector<char> tags(table.size, ' ');
  const TimedCost* first = nullptr;
  for (const std::size_t row : table.top_rows()) {
    const TimedCost& dot = dot_of(model[table.rows()[row]]);
    const auto gflops = gflops_of(model, dot);
    const auto intensity = intensity_of(dot);
    if (!gflops || dots.size() == letters) continue;
    if (!first) first = &dot;
    if (!intensity) continue;
    tags[row] = static_cast<char>('A' + dots.size());
    dots.push_back({tags[row], *intensity, *gflops});
  }
  if (!first) first = &dot_of(model[table.rows().front()]);
  if (!roofs_over(model, first->timing).empty()) {
    report.sections.push_back(chart_section(model, *first, std::move(dots)));
    table.label = [tags = std::move(tags), plain = table.label,
                   intensity = table.find("intensity")->cell](std::size_t row) {
      Label label = plain(row);
      label.tag = tags[row];
      if (!number_in(intensity(row)))
        label.remark = "not drawn: it touches no memory, so it has no intensity";
      return label;
    };
  }
  const std::string caveat = roof_caveat(model, table);
  const auto is_region = [&](CodeId id) { return model[id].is_region(); };
  const std::string values = std::ranges::any_of(table.rows(), is_region)
                                 ? "self values, and totals for regions"
                                 : "self values, summed over all contexts";
  report.sections.push_back({"Loops", values + (caveat.empty() ? "" : "; " + caveat), table});
  if (model.access.collected()) {
    show(table, {{"l2_intensity", "L2", 5},
                 {"l3_intensity", "L3", 6},
                 {"dram_intensity", "DRAM", 7},
                 {"bound_by", "Lowest roof", 9},
                 {"percent_of_bound", "Of it", 8}});
    report.sections.push_back({"FLOP/B at each level", describe_cache_model(model), table});
  }
  report.next_purpose = "a closer look at the hottest";
  report.next = {"--view", "analytics", "--of", handle_of(model, table.rows().front())};
  return report;
}

}  // namespace eaves::views
