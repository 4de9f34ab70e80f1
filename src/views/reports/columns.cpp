#include "views/reports/columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "views/model/lookup.hpp"
#include "views/model/rates.hpp"

namespace eaves::views {
namespace {

// `is_provisional` says that the figure is a share of provisional roofs.
void make_rate(Table& table, const Model& model, Column& column, const PerRow<TimedCost>& cost,
               bool is_provisional = false) {
  column.more_is_better = true;
  column.samples = [cost](std::size_t row) { return cost(row).samples; };
  column.mark = [&model, cost, is_provisional](std::size_t row) {
    const TimedCost own = cost(row);
    const bool is_rough = own.flop > 0 && (is_provisional || is_uncertain(model, own));
    return is_rough ? Mark::uncertain : Mark::none;
  };
  table.legend = fmt::format("uncertain: from fewer than {} time samples, or above its roof{}",
                             enough_samples, is_provisional ? ", or of provisional roofs" : "");
}

// Adds the self or the total columns of all metrics but MPI's, with the counts before the times.
void add_extent_columns(Table& table, const Model& model, Covers covers,
                        const PerRow<TimedCost>& cost) {
  const std::size_t first = table.columns.size();
  const auto add = column_adder(table, cost);
  const auto samples = [cost](std::size_t row) { return cost(row).samples; };
  const unsigned traits =
      Metric::self_and_total | (covers == Covers::self ? Metric::also_self : Metric::total_only);
  for (const bool is_time : {false, true}) {
    for (const Metric& metric : metrics) {
      if (!metric.has(traits) || metric.has(Metric::needs_mpi)) continue;
      if (metric.has(Metric::needs_times) != is_time) continue;
      add_metric(table, model, metric.field, covers, cost);
      if (metric.field != &Cost::cpu_ns) continue;
      add(key_of(metric, covers) + "_percent", Unit::percent, [&](const TimedCost& part) {
        if (!model.run.timed) return Cell();
        return percent_cell(part.cpu_ns, model.total.cpu_ns + model.overhead_ns);
      }).samples = samples;
      table.columns.back().is_share = true;
    }
  }
  add(covers == Covers::self ? "self_elapsed" : "elapsed", Unit::seconds,
      [&](const TimedCost& part) { return time_cell(model, model.elapsed_ns(part)); })
      .samples = samples;
  cover_from(table, first, covers);
}

Label plain_label(const Model& model, const Code& row) {
  if (row.is_loop()) {
    const std::uint32_t via = inlining_line(model, row);
    return {.name = row.name,
            .detail =
                "in " + model[row.function].name + (via ? fmt::format(" (via line {})", via) : ""),
            .is_loop = true,
            .function = model[row.function].name};
  }
  if (2 * row.waited_ns > row.self.cpu_ns + row.self.wait_ns) return {row.name, "(mostly waiting)"};
  if (row.inlined && !row.called) return {row.name, "(inlined)"};
  if (row.is_python)
    return {row.name, row.location.file ? '(' + model.place(row.location) + ')' : ""};
  // The program's own module is the first, and goes without saying.
  const bool says_module = row.module && row.module.index != 0 && row.is_named();
  return {row.name, says_module ? '(' + model.module_name(row.module) + ')' : ""};
}

}  // namespace

Cell count_cell(const Model& model, std::int64_t count) {
  return model.run.counted ? Cell(count) : Cell();
}

Cell time_cell(const Model& model, std::int64_t ns) {
  return model.run.timed ? Cell(seconds(ns)) : Cell();
}

Cell number_cell(std::optional<double> number) { return number ? Cell(*number) : Cell(); }

Cell percent_cell(std::int64_t part, std::int64_t whole) {
  if (whole == 0) return {};
  return 100 * (static_cast<double>(part) / static_cast<double>(whole));
}

Cell text_cell(std::string text) { return text.empty() ? Cell() : Cell(std::move(text)); }

Cell file_cell(const Model& model, Location location) {
  return location.file ? Cell(model.files[location.file].path) : Cell();
}

std::string source_at(const Model& model, Location location) {
  const auto found = model.excerpts.find(location);
  return found == model.excerpts.end() ? "" : found->second;
}

std::string snippet_of(const Model& model, Location location) {
  const std::string text = source_at(model, location);
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

Cell line_cell(Location location) {
  return location.line != 0 ? Cell(std::int64_t{location.line}) : Cell();
}

std::uint32_t inlining_line(const Model& model, const Code& loop) {
  if (!loop.is_loop() || loop.contexts.empty()) return 0;
  const Context& holder = model[model[loop.contexts.front()].function];
  const bool has_twins = holder.kind == profile::Node::Kind::inlined &&
                         model[holder.code].contexts.size() > loop.contexts.size();
  return has_twins ? holder.call_site.line : 0;
}

Label label_of(const Model& model, CodeId code) {
  const Code& row = model[code];
  Label label = plain_label(model, row);
  label.identifiers = {model.module_name(row.module), model.place(row.location),
                       row.location.file ? model.files[row.location.file].path : "",
                       id_of(model, code)};
  return label;
}

void add_code_columns(Table& table, const Model& model, const PerRow<CodeId>& code) {
  const auto add = column_adder(table, code);
  add("kind", Unit::none,
      [&](CodeId id) { return std::string(model[id].is_loop() ? "loop" : "function"); });
  add("name", Unit::none, [&](CodeId id) { return model[id].name; }).names = Names::code;
  add("function", Unit::none, [&](CodeId id) { return model[model[id].function].name; });
  add_place_columns(table, model,
                    [&model, code](std::size_t row) { return model[code(row)].location; });
  add("module", Unit::none,
      [&](CodeId id) { return text_cell(model.module_name(model[id].module)); });
  add("language", Unit::none,
      [&](CodeId id) { return text_cell(model[id].is_python ? "python" : ""); });
  table.heading = "Function or loop";
  table.label = [&model, code](std::size_t row) { return label_of(model, code(row)); };
  table.identity = [code](std::size_t row) { return Identity{code(row)}; };
}

Figures figures_of(const Code& code) {
  return {code.is_loop(), code.called && !code.is_python,
          code.calls,     code.iterations,
          code.self,      code.total,
          true,           !code.lacks_callees};
}

Figures figures_of(const Model& model, ContextId id) {
  const Context& context = model[id];
  using Kind = profile::Node::Kind;
  return {context.kind == Kind::loop,
          context.kind != Kind::inlined && !model[context.code].is_python,
          context.calls,
          context.iterations,
          model.self_of(id),
          model.total_of(id),
          !context.is_partial,
          !context.is_partial && !context.lacks_callees};
}

void mark_lower_bounds(Table& table, const Model& model, std::size_t first,
                       const PerRow<bool>& self, const PerRow<bool>& total) {
  for (Column& column : std::span(table.columns).subspan(first)) {
    if (!model.has_lower_bounds) break;
    if (!column.adds_up || column.mark || column.key.ends_with("flop") ||
        column.key.starts_with("mpi_"))
      continue;
    column.mark = [is_exact = column.covers == Covers::total ? total : self](std::size_t row) {
      return is_exact(row) ? Mark::none : Mark::at_least;
    };
  }
}

void add_exactness(Table& table, const Model& model, std::size_t first, const PerRow<bool>& self,
                   const PerRow<bool>& total) {
  mark_lower_bounds(table, model, first, self, total);
  column_adder(table, self)("self_exact", Unit::none, std::identity{});
  column_adder(table, total)("total_exact", Unit::none, std::identity{});
}

void add_calls(Table& table, const Model& model, const PerRow<Calls>& calls) {
  const auto cell = [&](Calls count) { return count ? count_cell(model, *count) : Cell(); };
  column_adder(table, calls)("calls", Unit::count, cell).titled("Calls").adds_up = true;
}

void add_figure_columns(Table& table, const Model& model, const PerRow<Figures>& figures) {
  const std::size_t first = table.columns.size();
  const auto add = column_adder(table, figures);
  add_calls(table, model, [figures](std::size_t row) { return figures(row).known_calls(); });
  const auto iterations = [&](const Figures& row) {
    return row.is_loop ? count_cell(model, row.iterations) : Cell();
  };
  add("iterations", Unit::count, iterations).titled("Iterations").adds_up = true;

  const auto self = [figures](std::size_t row) { return figures(row).self; };
  const auto total = [figures](std::size_t row) { return figures(row).total; };
  add_extent_columns(table, model, Covers::self, self);
  add_extent_columns(table, model, Covers::total, total);
  add_metrics(table, model, Metric::needs_mpi, Covers::other, total);
  add_quotient(table, time_per_call);
  const std::size_t first_rate = table.columns.size();
  add_rate_columns(table, model, self);
  cover_from(table, first_rate, Covers::self);
  add_exactness(
      table, model, first, [figures](std::size_t row) { return figures(row).is_self_exact; },
      [figures](std::size_t row) { return figures(row).is_total_exact; });
}

void add_bottom_up_columns(Table& table, const Model& model, const PerRow<CodeId>& code) {
  const auto add = column_adder(table, code);
  add("id", Unit::none, [&](CodeId id) { return id_of(model, id); });
  add_code_columns(table, model, code);
  add("inlined", Unit::none, [&](CodeId id) { return model[id].inlined; });
  add("contexts", Unit::count,
      [&](CodeId id) -> std::int64_t { return std::ssize(model[id].contexts); });
  add_figure_columns(table, model,
                     [&model, code](std::size_t row) { return figures_of(model[code(row)]); });
}

void add_rate_columns(Table& table, const Model& model, const PerRow<TimedCost>& cost) {
  const auto add = column_adder(table, cost);
  add("intensity", Unit::number,
      [](const TimedCost& row) { return number_cell(intensity_of(row)); })
      .titled("FLOP/B")
      .more_is_better = true;
  const auto gflops = [&](const TimedCost& row) { return number_cell(gflops_of(model, row)); };
  make_rate(table, model, add("gflops", Unit::number, gflops).titled("GFLOP/s"), cost);
  add_metric(table, model, &Cost::samples, Covers::other, cost).whole = 0;
  add("uncertain", Unit::none, [&](const TimedCost& row) { return is_uncertain(model, row); });
  add("above_roof", Unit::none, [&](const TimedCost& row) { return is_above_roof(model, row); });
}

void add_roof_columns(Table& table, const Model& model, const PerRow<TimedCost>& cost) {
  const auto add = column_adder(table, cost);
  const auto of_bounds = [&model](auto get) {
    return [&model, get](const TimedCost& row) {
      const std::optional<Bounds> bounds = bounds_of(model, row);
      return bounds ? Cell(get(*bounds, gflops_of(model, row))) : Cell();
    };
  };
  using Rate = std::optional<double>;
  add("threads", Unit::count,
      [](const TimedCost& row) { return std::int64_t{std::max(row.timing.threads, 1U)}; });
  add("roof", Unit::none, of_bounds([](const Bounds& bounds, Rate) { return bounds.roof.name; }));
  add("roof_gflops", Unit::number,
      of_bounds([](const Bounds& bounds, Rate) { return bounds.roof.gflops; }));
  add("roof_scaled", Unit::none,
      of_bounds([](const Bounds& bounds, Rate) { return bounds.roof.scaled; }));
  const bool is_provisional = machine::are_provisional(model.roofs);
  add("roof_provisional", Unit::none,
      of_bounds([is_provisional](const Bounds&, Rate) { return is_provisional; }));
  const auto percent = of_bounds([](const Bounds& bounds, Rate rate) {
    return rate ? Cell(100 * *rate / bounds.roof.gflops) : Cell();
  });
  make_rate(table, model, add("percent_of_roof", Unit::percent, percent).titled("Of roof"), cost,
            is_provisional);
  add("nearest_roof", Unit::none,
      of_bounds([](const Bounds& bounds, Rate) { return bounds.nearest.name; }));
  add("nearest_roof_gflops", Unit::number,
      of_bounds([](const Bounds& bounds, Rate) { return bounds.nearest.gflops; }));
}

void show(Table& table, std::initializer_list<Shown> shown) {
  std::vector<Column>& columns = table.columns;
  for (Column& column : columns) column.priority = 0;
  int place = 0;
  for (const auto& [key, title, priority] : shown) {
    Column& column = *std::ranges::find(columns, key, &Column::key);
    column.shown(title.empty() ? column.title : std::string(title), priority).place = place++;
  }
}

}  // namespace eaves::views
