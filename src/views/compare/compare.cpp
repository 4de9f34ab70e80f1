#include "views/compare/compare.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "views/compare/compared_column.hpp"
#include "views/lookup.hpp"
#include "views/nearest.hpp"

namespace eaves::views {
namespace {

constexpr Both<std::string_view> side_names{"A", "B"};

// A view may have more columns for one result, as with --access. The other gets them empty.
Both<Table> with_same_columns(Both<Table> tables) {
  const std::size_t wider = tables[1].columns.size() > tables[0].columns.size() ? 1 : 0;
  Table& narrow = tables[1 - wider];
  std::vector<Column> columns;
  for (const Column& column : tables[wider].columns) {
    const Column* own = narrow.find(column.key);
    columns.push_back(own ? *own
                          : Column{.key = column.key,
                                   .cell = [](std::size_t) { return Cell(); },
                                   .unit = column.unit});
  }
  narrow.columns = std::move(columns);
  return tables;
}

// Keeps the pairs that `name` selects on either side; it need not exist on both.
void select(std::vector<Pair>& pairs, const Both<Table>& tables, Both<const Model*> models,
            const std::string& name) {
  Both<std::vector<CodeId>> codes;
  for (const std::size_t side : {0, 1}) {
    try {
      codes[side] = codes_within(*models[side], name);
    } catch (const Error&) {
      if (side == 1 && codes[0].empty()) throw;
    }
  }
  std::erase_if(pairs, [&](const Pair& pair) {
    const auto is_named = [&](std::size_t side) {
      return pair.rows[side] &&
             std::ranges::binary_search(codes[side], tables[side].identity(*pair.rows[side]).code);
    };
    return !is_named(0) && !is_named(1);
  });
}

Label joint_label(const Both<Table>& tables, const Pair& pair) {
  Both<std::optional<std::string>> names;
  for (const std::size_t side : {0, 1}) {
    if (const auto row = pair.namesakes[0][side]) names[side] = tables[side].label(*row).name;
  }
  const std::size_t side = pair.rows[1] ? 1 : 0;
  return {joint_name(names), tables[side].label(pair.rows[side].value_or(0)).detail};
}

void add_column(TableOf<Pair>& table, const ComparedColumn& both, std::string_view operation) {
  const Column& original = both.of(both.of(1).priority > both.of(0).priority ? 1 : 0);
  const bool is_measure = original.unit != Unit::none;
  const bool is_ratio = operation.find('/') != std::string_view::npos;
  Column& column =
      table.add(original.key, is_measure && is_ratio ? Unit::ratio : original.unit,
                [both, operation](const Pair& pair) { return both.cell(pair, operation); });
  // A ratio of two shares of different wholes says nothing.
  const bool is_share = original.title == "%";
  column.shown(original.title, is_share && is_ratio ? 0 : original.priority).place = original.place;
  column.is_difference = operation.find('-') != std::string_view::npos;
  if (is_measure) {
    column.mark =
        table.each([both, operation](const Pair& pair) { return both.mark(pair, operation); });
  }
  // The ids of the two sides would collide.
  const auto id_text = [](std::size_t id) { return 'R' + std::to_string(id); };
  if (column.key == "id")
    column.cell = table.each([=](const Pair& pair) { return id_text(pair.id); });
  if (column.key == "parent") {
    column.cell = table.each(
        [=](const Pair& pair) { return pair.parent ? Cell(id_text(*pair.parent)) : Cell(); });
  }
}

void add_noise_columns(TableOf<Pair>& table, std::vector<ComparedColumn> columns) {
  std::erase_if(columns, [](const ComparedColumn& column) { return !column.of(0).samples; });
  if (columns.empty()) return;
  const ComparedColumn leading = std::ranges::max(
      columns, {}, [](const ComparedColumn& column) { return column.of(0).priority; });
  table.add("within_noise", Unit::none,
            [leading](const Pair& pair) { return leading.within_noise(pair); });
  table.add("keys_within_noise", Unit::none, [columns](const Pair& pair) {
    std::vector<std::string> keys;
    for (const ComparedColumn& column : columns) {
      if (column.within_noise(pair)) keys.push_back(column.of(0).key);
    }
    return keys;
  });
}

std::vector<std::string> measures_of(const Table& table) {
  std::vector<std::string> keys;
  for (const Column& column : table.columns) {
    if (column.unit != Unit::none) keys.push_back(column.key);
  }
  return keys;
}

}  // namespace

void require_comparable(const View& view) {
  if (view.comparable) return;
  std::vector<std::string> names;
  for (const View& other : all_views()) {
    if (other.comparable) names.emplace_back(other.name);
  }
  fail("there is no {} in a comparison; choose from {}",
       view.name == "callers" ? "call graph (the callers view)" : std::string(view.name) + " view",
       join(names, ", "));
}

Comparison::Comparison(const View& view, const Model& a, const Model& b, const Request& request,
                       const std::vector<Rename>& renames)
    : view_(view),
      models_{&a, &b},
      request_(request),
      groupings_fit_(!view.takes_name ||
                     (a.major_groups == b.major_groups && a.member_kind == b.member_kind)) {
  require_comparable(view);
  if (!view.takes_name && !request.of.empty()) fail("the {} view takes no --of", view.name);
  tables_ = std::make_shared<const Both<Table>>(
      with_same_columns({view.make(a, {}).rows, view.make(b, {}).rows}));
  std::optional<eaves::Table<CodeId, Code>> partners;
  if (groupings_fit_)
    partners = view.takes_name ? partners_in(a, b, renames) : eaves::Table<CodeId, Code>();
  pairs_ = pair_rows(*tables_, partners);
  if (!request.of.empty()) select(pairs_, *tables_, models_, request.of);
}

Comparison Comparison::totals() const { return {view_named("summary"), *models_[0], *models_[1]}; }

Table Comparison::table(std::string_view operation) const {
  operation = *std::ranges::find(operations, operation);  // the cells keep it
  const Table& model = (*tables_)[0];
  TableOf<Pair> table(pairs_);
  std::vector<ComparedColumn> columns;
  for (std::size_t index = 0; index < model.columns.size(); ++index) {
    add_column(table, columns.emplace_back(tables_, index), operation);
  }
  add_noise_columns(table, std::move(columns));
  table.heading = operation;
  table.label =
      table.each([tables = tables_](const Pair& pair) { return joint_label(*tables, pair); });
  if (model.depth && request_.of.empty()) table.depth = table.each(&Pair::depth);
  table.weight = table.each(&Pair::weight);
  table.top = request_.top.value_or(model.top);
  table.legend = operation.size() == 1 ? model.legend : "the change is within sampling noise";
  return table;
}

Report Comparison::report(std::string_view operation) const {
  Report report{.view = std::string(view_.name),
                .rows = table(operation),
                .operation = std::string(operation)};
  if (view_.name != "summary" && groupings_fit_) {
    report.sections.push_back({"Totals", "", totals().table(operation)});
  }
  std::string title(view_.name);
  title.front() = static_cast<char>(std::toupper(title.front()));
  const char* subtitle = (*tables_)[0].depth ? "each row is one calling context"
                                             : "each row is the sum over all its calling contexts";
  report.sections.push_back({title, view_.name == "messages" ? "" : subtitle, report.rows});
  for (const std::size_t side : {0, 1}) {
    const profile::Run& run = models_[side]->run;
    report.complete = report.complete && run.complete;
    if (!run.complete) report.notes.push_back(fmt::format("{} is incomplete.", side_names[side]));
    for (const std::string& note : run.notes)
      report.notes.push_back(fmt::format("{}: {}", side_names[side], note));
  }
  if (!groupings_fit_)
    report.notes.emplace_back("The groupings of A and B do not fit, so no row has a partner.");
  return report;
}

std::vector<std::string> Comparison::regressions(const std::string& metric, double percent) const {
  const Table& model = (*tables_)[0];
  const Column* found = model.find(metric);
  if (!found || found->unit == Unit::none) {
    const Comparison whole = totals();
    std::vector<std::string> metrics = measures_of((*whole.tables_)[0]);
    if (std::ranges::find(metrics, metric) != metrics.end())
      return whole.regressions(metric, percent);
    for (std::string& key : measures_of(model)) metrics.push_back(std::move(key));
    fail("there is no metric '{}'; {}", metric, suggest_or_list(metric, metrics));
  }

  const ComparedColumn column(tables_, found - model.columns.data());
  std::vector<std::string> sentences;
  bool compared = false;
  for (const Pair& pair : pairs_) {
    const std::optional<double> worse = column.worsening(pair);
    compared = compared || worse;
    if (!worse || *worse <= percent || column.within_noise(pair)) continue;
    const std::string name = joint_label(*tables_, pair).name;
    if (name == profile::overhead_name) continue;
    sentences.push_back(
        fmt::format("{} of {} went from {} to {}{}", metric, name,
                    format(column.number(pair, 0).value_or(0), found->unit),
                    format(column.number(pair, 1).value_or(0), found->unit),
                    std::isinf(*worse) ? "" : ", worse by " + format(*worse, Unit::percent)));
  }
  if (!compared) fail("no row has {} on both sides, so --fail-above cannot judge it", metric);
  return sentences;
}

}  // namespace eaves::views
