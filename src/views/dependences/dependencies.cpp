// The view of each loop's dependences.
#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/ratio.hpp"
#include "profile/ownership.hpp"
#include "views/dependences/pragmas.hpp"
#include "views/dependences/verdict_columns.hpp"
#include "views/dependences/wording.hpp"
#include "views/model/access_model.hpp"
#include "views/model/lookup.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

using VerdictRow = const LoopVerdict*;

template <typename Enum>
Cell name_cell(std::span<const std::string_view> names, Enum value) {
  return text_cell(std::string(names[static_cast<std::size_t>(value)]));
}

// `dependence` gives null for a row that has none.
void add_dependence_columns(Table& table, const PerRow<const SourceDependence*>& dependence) {
  const auto add = [&](const char* key, auto get) {
    column_adder(table, dependence)(key, Unit::none, [get](const SourceDependence* each) {
      return each != nullptr ? Cell(get(*each)) : Cell();
    });
  };
  add("type",
      [](const SourceDependence& each) { return name_cell(dependence::type_names, each.type); });
  add("distance", [](const SourceDependence& each) { return each.distance; });
  add("variable", [](const SourceDependence& each) { return text_cell(each.name); });
  add("variable_kind", [](const SourceDependence& each) {
    return name_cell(profile::Variable::kind_names, each.variable.kind);
  });
  add("role",
      [](const SourceDependence& each) { return name_cell(dependence::role_names, each.role); });
  add("operator", [](const SourceDependence& each) {
    return name_cell(dependence::combiner_names, each.combiner);
  });
  add("dependence", [](const SourceDependence& each) { return describe(each); });
}

std::shared_ptr<const Table> dependence_table(const Model& model, const LoopVerdict& verdict) {
  TableOf<SourceDependence> table(verdict.dependences);
  add_dependence_columns(table, table.each([](const SourceDependence& each) { return &each; }));
  table.add("forward", Unit::none, &SourceDependence::is_forward);
  const auto add_end = [&](const std::string& prefix,
                           profile::Dependence::End profile::Dependence::*end,
                           CodeId LoopDependence::*function, dependence::Type reads_in) {
    table.add(prefix + "access", Unit::none, [reads_in](const SourceDependence& each) {
      return std::string(each.type == reads_in ? "read" : "write");
    });
    add_place_columns(
        table, model,
        table.each([end](const SourceDependence& each) { return (each.*end).location; }), prefix);
    table.add(prefix + "function", Unit::none, [&model, function](const SourceDependence& each) {
      return model[each.*function].name;
    });
    table.add(prefix + "text", Unit::none, [&model, end](const SourceDependence& each) {
      return text_cell(snippet_of(model, (each.*end).location));
    });
  };
  add_end("source_", &profile::Dependence::source, &LoopDependence::source_function,
          dependence::Type::write_after_read);
  add_end("sink_", &profile::Dependence::sink, &LoopDependence::sink_function,
          dependence::Type::read_after_write);
  return std::make_shared<const Table>(std::move(table));
}

std::shared_ptr<const Table> fact_table(const Model& model, const LoopVerdict& verdict) {
  TableOf<Fact> table(verdict_facts(model, verdict, 0));
  table.add("label", Unit::none, &Fact::label);
  table.add("value", Unit::none, &Fact::value);
  table.add("detail", Unit::none, &Fact::detail);
  return std::make_shared<const Table>(std::move(table));
}

// A loop that was never watched has a row only if it matters.
std::vector<VerdictRow> verdict_rows(const Model& model, const Verdicts& verdicts,
                                     const std::string& name) {
  constexpr double least_unwatched_weight = 0.005;
  const auto selected = loops_selected(model, name);
  std::vector<VerdictRow> rows;
  for (const LoopVerdict& verdict : verdicts.all()) {
    const bool is_selected =
        std::ranges::any_of(verdict.copies, [&](CodeId id) { return selected[id] != 0; });
    if (name.empty() && model.runtime_of(model[verdict.loop()]) == profile::Runtime::openmp)
      continue;
    if (is_selected && (verdict.watch.iterations != 0 ||
                        (!name.empty() && model[verdict.loop()].location.line != 0) ||
                        weight_of(model, verdict.total) >= least_unwatched_weight))
      rows.push_back(&verdict);
  }
  std::ranges::stable_sort(rows, is_hotter, &LoopVerdict::total);
  return rows;
}

void add_watch_columns(TableOf<VerdictRow>& table) {
  table.add("iterations", Unit::count, [](VerdictRow row) { return row->iterations; });
  table.add("watched_iterations", Unit::count,
            [](VerdictRow row) { return row->watch.iterations; });
  table.add("consecutive_iterations", Unit::count,
            [](VerdictRow row) { return row->watch.window; });
  table.add("certain", Unit::none, [](VerdictRow row) { return row->is_certain; });
  table.add("outgrew_shadow", Unit::none, [](VerdictRow row) { return row->watch.outgrew_shadow; });
  table.add("doubt", Unit::none,
            [](VerdictRow row) { return name_cell(dependence::doubt_names, row->watch.doubt); });
}

void add_remedy_columns(TableOf<VerdictRow>& table, const Model& model) {
  table.add("lanes", Unit::none, [](VerdictRow row) {
    return row->safe_lanes ? Cell(row->limits_lanes ? exact(*row->safe_lanes) : "any") : Cell();
  });
  table.add("vectorised", Unit::none, [](VerdictRow row) {
    return row->watch.iterations != 0 ? Cell(row->is_vectorised()) : Cell();
  });
  table.add("vector_lanes", Unit::number, [](VerdictRow row) {
    const dependence::VectorUse& use = row->watch.vector_use;
    return use.instructions != 0 ? Cell(ratio(use.lanes, use.instructions)) : Cell();
  });
  table.add("reason", Unit::none, [](VerdictRow row) {
    const std::string doubt = describe_doubt(*row);
    const std::string obstacle = describe_obstacle(*row);
    return text_cell(doubt.empty() || obstacle.empty() ? doubt + obstacle : doubt + ' ' + obstacle);
  });
  table.add("simd_pragma", Unit::none,
            [&](VerdictRow row) { return text_cell(simd_pragma(model, *row)); });
  table.add("parallel_pragma", Unit::none,
            [&](VerdictRow row) { return text_cell(parallel_pragma(model, *row)); });
  table.add("induction_variables", Unit::none, [](VerdictRow row) { return row->inductions; });
  table.add("private_variables", Unit::none, [](VerdictRow row) { return row->temporaries; });
}

}  // namespace

Report dependencies(const Model& model, const Request& request) {
  if (model.dependences.watches.empty() && !model.access.collected())
    fail("this result has no dependences; collect them with `eaves run -- {}`",
         shell_command(model.run.command));
  const auto verdicts = std::make_shared<const Verdicts>(model);
  TableOf<VerdictRow> table(verdict_rows(model, *verdicts, request.of));
  const PerRow<CodeId> loop = table.each([](VerdictRow row) { return row->loop(); });
  table.add("id", Unit::none, [&](VerdictRow row) { return id_of(model, row->loop()); });
  add_code_columns(table, model, loop);
  std::ranges::find(table.columns, "line", &Column::key)->cell =
      table.each([](VerdictRow row) { return line_cell(row->location); });
  table
      .add("total_time", Unit::seconds,
           [&](VerdictRow row) { return time_cell(model, row->total.cpu_ns); })
      .samples = table.each([](VerdictRow row) { return row->total.samples; });
  add_verdict_columns(table, model, verdicts, loop);
  add_dependence_columns(table, table.each([](VerdictRow row) {
    return row->dependences.empty() ? nullptr : row->dependences.data();
  }));
  add_watch_columns(table);
  add_remedy_columns(table, model);
  table.add("dependences", Unit::none,
            [&](VerdictRow row) { return dependence_table(model, *row); });
  table.add("facts", Unit::none, [&](VerdictRow row) { return fact_table(model, *row); });
  table.weight = table.each([&](VerdictRow row) { return weight_of(model, row->total); });
  table.top = request.top.value_or(12);
  show(table, {{"total_time", "Time", 6},
               {"verdict", "Verdict", 9},
               {"dependence", "Binds most", 8},
               {"lanes", "Lanes", 7},
               {"watched_iterations", "Watched", 5},
               {"vector_efficiency", "Vector use", 3},
               {"obstacle", "Obstacle", 4}});

  Report report{.rows = table};
  report.sections = {{"Dependences between iterations",
                      model.access.tracing.exact
                          ? "every iteration was watched"
                          : "watched in bursts; --access=exact watches every iteration",
                      table}};
  // Without a name, the loop that takes most time by itself is shown in full.
  constexpr std::size_t most_detailed = 4;
  std::vector<VerdictRow> detailed = table.rows();
  std::ranges::stable_sort(detailed, is_hotter,
                           [&](VerdictRow row) { return model[row->loop()].self; });
  detailed.resize(std::min(detailed.size(), request.of.empty() ? 1 : most_detailed));
  for (const VerdictRow row : detailed) {
    const Label label = label_of(model, row->loop());
    report.sections.push_back({label.name, label.detail, verdict_facts(model, *row)});
  }
  report.next_purpose = "what to change";
  report.next = {"--view", "advice"};
  return report;
}

}  // namespace eaves::views
