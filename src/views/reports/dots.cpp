#include "views/reports/dots.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/ratio.hpp"
#include "views/limits/account_columns.hpp"
#include "views/model/lookup.hpp"
#include "views/model/rates.hpp"
#include "views/reports/columns.hpp"

namespace eaves::views {

CodeId dot_holding(const Model& model, ContextId id) {
  const Context& context = model[id];
  return model[context.loop ? context.loop : context.function].code;
}

const TimedCost& dot_of(const Code& code) {
  if (code.is_region()) return code.total;
  return code.is_loop() ? code.self : code.loopless;
}

bool is_on_roofline(const Code& code) {
  return dot_of(code).flop != 0 && !code.is_mpi && !code.is_waiting();
}

TableOf<CodeId> dot_table(const Model& model, std::vector<CodeId> codes, Covers covers) {
  const auto dot = [&model, covers](CodeId id) -> const TimedCost& {
    return covers == Covers::dot ? dot_of(model[id]) : model[id].total;
  };
  std::ranges::stable_sort(codes, is_hotter, dot);

  TableOf<CodeId> table(std::move(codes));
  const auto cost = table.each(dot);
  const auto samples = table.each([dot](CodeId id) { return dot(id).samples; });
  table.add("id", Unit::none, [&](CodeId id) { return id_of(model, id); });
  add_code_columns(table, model, table.each(std::identity{}));
  add_metric(table, model, &Cost::flop, Covers::dot, cost);
  add_metric(table, model, &Cost::bytes, Covers::dot, cost);
  table.add("precision", Unit::none,
            [dot](CodeId id) { return std::string(isa::name_of(main_precision(dot(id)))); });
  add_metric(table, model, &Cost::cpu_ns, Covers::dot, cost);
  table
      .add("elapsed", Unit::seconds,
           [&model, dot](CodeId id) { return time_cell(model, model.elapsed_ns(dot(id))); })
      .samples = samples;
  add_rate_columns(table, model, cost);
  add_roof_columns(table, model, cost);
  if (covers == Covers::dot) add_account_columns(table, model, table.each(std::identity{}));
  cover_from(table, 0, covers);
  // Where only a few rows are shown, a firm time counts for more than FLOPs and instructions.
  table.weight = table.each([&model, dot](CodeId id) {
    constexpr double time_factor = 10;
    const double time =
        dot(id).samples >= enough_samples ? ratio(dot(id).cpu_ns, model.total.cpu_ns) : 0;
    return weight_of(model, dot(id)) + time_factor * time;
  });

  const auto is_threaded = [&](CodeId id) { return dot(id).timing.threads > 1; };
  const int threads = std::ranges::any_of(table.rows(), is_threaded) ? 3 : 0;
  const auto is_region = [&](CodeId id) { return model[id].is_region(); };
  if (covers == Covers::dot && !model.experiments.empty() &&
      !std::ranges::all_of(table.rows(), is_region)) {
    show(table, {{"time", 9},
                 {"limit_text", 8},
                 {"account", 7},
                 {"threads", "Threads", threads},
                 {"flop", 4},
                 {"intensity", 2},
                 {"gflops", 6},
                 {"percent_of_attainable", 5}});
  } else {
    show(table, {{"time", 9},
                 {"threads", "Threads", threads},
                 {"flop", 5},
                 {"intensity", 4},
                 {"gflops", 8},
                 {"percent_of_roof", 7},
                 {"roof", "Roof", 6}});
  }
  return table;
}

std::string roof_caveat(const Model& model, const TableOf<CodeId>& table) {
  if (model.roofs.empty()) return "no roofs yet: measure them with `eaves roofs`";
  std::string caveat;
  for (const std::size_t row : table.top_rows()) {
    const TimedCost& dot = dot_of(model[table.rows()[row]]);
    const std::string threads = counted(std::max(dot.timing.threads, 1U), "thread");
    if (dot.flop != 0 && roofs_over(model, dot.timing).empty()) {
      return fmt::format("no roofs for {} yet: measure them with `eaves roofs`, on all cores",
                         threads);
    }
    const auto bounds = bounds_of(model, dot);
    if (bounds && bounds->roof.scaled && caveat.empty())
      caveat = "roofs for " + threads + " are scaled, not measured";
  }
  return machine::are_provisional(model.roofs)
             ? "the roofs are provisional, because the machine was busy when they were measured"
             : caveat;
}

}  // namespace eaves::views
