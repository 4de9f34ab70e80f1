// The cells and columns that several views share, so that a key means the same in all of them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "views/model/model.hpp"
#include "views/reports/metric_columns.hpp"
#include "views/table.hpp"

namespace eaves::views {

// Each of these is null where the figure was not measured.
Cell count_cell(const Model& model, std::int64_t count);
Cell time_cell(const Model& model, std::int64_t ns);
Cell number_cell(std::optional<double> number);
Cell percent_cell(std::int64_t part, std::int64_t whole);
Cell text_cell(std::string text);
Cell file_cell(const Model& model, Location location);
Cell line_cell(Location location);
// Returns the text of a source line, or an empty string if the result lacks it.
std::string source_at(const Model& model, Location location);
// Returns the source line without its indent.
std::string snippet_of(const Model& model, Location location);

// Inlining makes a machine loop at each call site, and all have the same name. This is the line of
// the site that tells such a loop from its twins, or 0.
std::uint32_t inlining_line(const Model& model, const Code& loop);

Label label_of(const Model& model, CodeId code);

// Adds file and line, whose keys start with `prefix`. `location` gives a row's Location.
void add_place_columns(Table& table, const Model& model, auto location,
                       const std::string& prefix = "") {
  const auto add = column_adder(table, location);
  add(prefix + "file", Unit::none, [&model](Location at) { return file_cell(model, at); });
  add(prefix + "line", Unit::none, line_cell);
}

// Adds kind, name, function, file, line and module, and gives the rows labels and identities.
void add_code_columns(Table& table, const Model& model, const PerRow<CodeId>& code);

using Calls = std::optional<std::int64_t>;  // An inlined function has no count of calls.
void add_calls(Table& table, const Model& model, const PerRow<Calls>& calls);

// What a bottom-up and a top-down row have in common.
struct Figures {
  bool is_loop;
  bool has_calls;
  std::int64_t calls;
  std::int64_t iterations;
  TimedCost self;
  TimedCost total;
  // Cold calls leave some figures lower bounds (profile::Node). FLOPs are always exact.
  bool is_self_exact = true;  // and the calls and iterations
  bool is_total_exact = true;

  [[nodiscard]] Calls known_calls() const { return has_calls ? Calls(calls) : Calls(); }
};
Figures figures_of(const Code& code);
Figures figures_of(const Model& model, ContextId id);

// Marks the lower bounds in the columns from `first` on, given whether a row's figures are exact.
void mark_lower_bounds(Table& table, const Model& model, std::size_t first,
                       const PerRow<bool>& self, const PerRow<bool>& total);
// Does that, and adds self_exact and total_exact.
void add_exactness(Table& table, const Model& model, std::size_t first, const PerRow<bool>& self,
                   const PerRow<bool>& total);

// Adds calls, iterations, the self and total columns of the metrics, and the rates.
void add_figure_columns(Table& table, const Model& model, const PerRow<Figures>& figures);

// Adds the columns of a bottom-up row: its id, its code and its figures over all contexts.
void add_bottom_up_columns(Table& table, const Model& model, const PerRow<CodeId>& code);

// Adds intensity and gflops, and the columns that say whether the rate is uncertain.
void add_rate_columns(Table& table, const Model& model, const PerRow<TimedCost>& cost);

// Adds roof, percent_of_roof and the other columns that relate a row to its roofs.
void add_roof_columns(Table& table, const Model& model, const PerRow<TimedCost>& cost);

// A column that text shows, under its own title unless one is given.
struct Shown {
  Shown(std::string_view key, int priority) : key(key), priority(priority) {}
  Shown(std::string_view key, std::string_view title, int priority)
      : key(key), title(title), priority(priority) {}

  std::string_view key;
  std::string_view title;
  int priority;
};
// Makes these the columns that text shows, in this order.
void show(Table& table, std::initializer_list<Shown> shown);

}  // namespace eaves::views
