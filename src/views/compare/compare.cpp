#include "views/compare/compare.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "views/compare/changes_table.hpp"
#include "views/compare/circumstances.hpp"
#include "views/model/lookup.hpp"

namespace eaves::views {
namespace {

bool have_fitting_groupings(const View& view, const Model& a, const Model& b) {
  return !view.takes_name || (a.major_groups == b.major_groups && a.member_kind == b.member_kind);
}

Table rows_of(const View& view, const Partners& partners, std::size_t side) {
  try {
    return view.make(partners.model(side), {}).rows;
  } catch (const Error& error) {
    fail("{}: {}", side_names[side], error.what());
  }
}

// Keeps the pairs that `name` selects on either side; it need not exist on both.
void select(std::vector<Pair>& pairs, const PairedTables& paired, const std::string& name) {
  Both<std::vector<CodeId>> codes;
  for (const std::size_t side : {0, 1}) {
    try {
      codes[side] = codes_within(paired.partners->model(side), name);
    } catch (const Error&) {
      if (side == 1 && codes[0].empty()) throw;
    }
  }
  std::erase_if(pairs, [&](const Pair& pair) {
    const auto is_named = [&](std::size_t side) {
      return pair.rows[side] &&
             std::ranges::binary_search(codes[side],
                                        paired.tables[side].identity(*pair.rows[side]).code);
    };
    return !is_named(0) && !is_named(1);
  });
}

Label joint_label(const PairedTables& paired, const Pair& pair, std::string_view operation) {
  Both<std::optional<std::string>> names;
  for (const std::size_t side : {0, 1}) {
    const Table& table = paired.tables[side];
    const Column* name = table.find("name");
    if (const auto row = pair.namesakes[0][side]) {
      names[side] = name ? std::get<std::string>(name->cell(*row)) : table.label(*row).name;
    }
  }
  const std::size_t side = pair.side_for(describing_side(operation));
  const Label own = paired.tables[side].label(pair.rows[side].value_or(0));
  return {.name = joint_name(names),
          .detail = own.detail,
          .is_startup = own.is_startup,
          .is_loop = own.is_loop && names[0],
          .function = own.function,
          .identifiers = own.identifiers};
}

void add_column(TableOf<Pair>& table, const ComparedColumn& both, std::string_view operation) {
  const Column& original = both.of(both.of(1).priority > both.of(0).priority ? 1 : 0);
  const bool is_measure = original.unit != Unit::none;
  const bool is_ratio = operation.find('/') != std::string_view::npos;
  Column& column =
      table.add(original.key, is_measure && is_ratio ? Unit::ratio : original.unit,
                [both, operation](const Pair& pair) { return both.cell(pair, operation); });
  // A ratio of two shares of different wholes says nothing.
  column.shown(original.title, original.is_share && is_ratio ? 0 : original.priority).place =
      original.place;
  column.keeps_end = original.keeps_end;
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
    return keys_where(columns, pair, &ComparedColumn::within_noise);
  });
}

std::string subtitle_of(const Comparison& comparison, std::string_view operation) {
  std::vector<std::string> parts;
  if (comparison.view().takes_name) {
    parts.emplace_back(comparison.paired().tables[0].depth
                           ? "each row is one calling context"
                           : "each row is the sum over all its calling contexts");
  }
  if (operation.size() > 1 && comparison.pairs().size() > 1) {
    parts.emplace_back("the largest changes first");
  }
  return join(parts, "; ");
}

}  // namespace

void require_comparable(const View& view) {
  if (view.comparable) return;
  std::vector<std::string> names;
  for (const View& other : all_views()) {
    if (other.comparable) names.emplace_back(other.name);
  }
  fail("there is no {} in a comparison; choose from {}",
       view.make == callers ? "call graph (the callers view)" : std::string(view.name) + " view",
       join(names, ", "));
}

Comparison::Comparison(const View& view, const Model& a, const Model& b, const Request& request,
                       const std::vector<Rename>& renames)
    : Comparison(view,
                 std::make_shared<const Partners>(
                     Models{&a, &b}, view.takes_name && have_fitting_groupings(view, a, b)
                                         ? renames
                                         : std::vector<Rename>()),
                 request) {}

Comparison::Comparison(const View& view, const std::shared_ptr<const Partners>& partners,
                       Request request)
    : view_(view),
      request_(std::move(request)),
      groupings_fit_(have_fitting_groupings(view, partners->model(0), partners->model(1))) {
  require_comparable(view);
  if (!view.takes_name && !request_.of.empty()) fail("the {} view takes no --of", view.name);
  paired_ = std::make_shared<const PairedTables>(pair_tables(
      {rows_of(view, *partners, 0), rows_of(view, *partners, 1)}, partners, groupings_fit_));
  columns_ = columns_of(paired_);
  pairs_ = paired_->pairs;
  if (!request_.of.empty()) select(pairs_, *paired_, request_.of);
}

Comparison Comparison::totals() const { return {view_named("summary"), paired_->partners, {}}; }

Label Comparison::label(const Pair& pair) const { return joint_label(*paired_, pair, "B"); }

TableOf<Pair> Comparison::table(std::vector<Pair> pairs, std::string_view operation) const {
  operation = *std::ranges::find(operations, operation);  // the cells keep it
  const Table& original = paired_->tables[0];
  TableOf<Pair> table(std::move(pairs));
  for (const ComparedColumn& column : columns_) add_column(table, column, operation);
  add_noise_columns(table, columns_);
  table.heading = operation;
  table.label = table.each([paired = paired_, operation](const Pair& pair) {
    return joint_label(*paired, pair, operation);
  });
  if (is_tree()) table.depth = table.each(&Pair::depth);
  table.weight = table.each(&Pair::weight);
  table.top = request_.top.value_or(original.top);
  table.legend = operation.size() == 1 ? original.legend : "the change is within sampling noise";
  return table;
}

Report Comparison::report(std::string_view operation) const {
  const Models models{&paired_->partners->model(0), &paired_->partners->model(1)};
  Report report{.view = std::string(view_.name),
                .rows = table(pairs_, operation),
                .operation = std::string(operation),
                .differences = differences_between(models)};
  if (view_.make != summary && groupings_fit_) {
    report.sections.push_back({"Totals", "", changes_table(totals(), operation)});
  }
  report.sections.push_back(
      {capitalised(view_.name), subtitle_of(*this, operation), changes_table(*this, operation)});
  for (const std::size_t side : {0, 1}) {
    const profile::Run& run = models[side]->run;
    report.complete = report.complete && run.complete;
    if (!run.complete) report.notes.push_back(fmt::format("{} is incomplete.", side_names[side]));
    for (const std::string& note : run.notes)
      report.notes.push_back(fmt::format("{}: {}", side_names[side], note));
  }
  if (!groupings_fit_) report.notes.emplace_back(unfit_groupings_note);
  return report;
}

}  // namespace eaves::views
