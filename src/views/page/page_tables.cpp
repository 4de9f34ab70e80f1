#include "views/page/page_tables.hpp"

#include <algorithm>
#include <map>

#include "views/model/lookup.hpp"
#include "views/model/mix.hpp"
#include "views/model/rates.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/dots.hpp"

namespace eaves::views {
namespace {

// A row that has less than this of everything gets no analytics.
constexpr double least_notable_weight = 0.0005;

Cell index_cell(ContextId id) { return id ? Cell(std::int64_t{id.index}) : Cell(); }

struct TreeRow {
  ContextId id;                        // none for a row of folded contexts
  std::optional<std::int64_t> parent;  // a row
  std::int64_t folded = 0;
  std::shared_ptr<TimedCost> sum;  // of those
};

std::vector<TreeRow> tree_rows(const Model& model, double least_weight) {
  std::vector<TreeRow> rows;
  std::map<std::int64_t, TreeRow> rests;
  // The row of the context if it is kept, or else that of the nearest above it that is.
  eaves::Table<std::int64_t, Context> row_of(model.contexts.size());
  for (const ContextId id : model.contexts.ids()) {
    const Context& context = model[id];
    row_of[id] = std::ssize(rows);
    if (!context.parent) {
      rows.push_back({id});
      continue;
    }
    const std::int64_t above = row_of[context.parent];
    const bool is_top = rows[above].id == context.parent;
    if (is_top && weight_of(model, model.total_of(id)) > least_weight) {
      rows.push_back({id, above});
      continue;
    }
    TreeRow& rest = rests[row_of[id] = above];
    if (rest.folded++ == 0) rest = {{}, above, 1, std::make_shared<TimedCost>()};
    if (is_top) *rest.sum += model.total_of(id);
  }
  for (auto& [parent, rest] : rests) rows.push_back(std::move(rest));
  return rows;
}

std::vector<RowMixes> notable_subjects(const Model& model, std::size_t most) {
  std::vector<RowMixes> subjects;
  const auto is_notable = [&](const TimedCost& total) {
    return total.flop != 0 || weight_of(model, total) >= least_notable_weight;
  };
  for (const CodeId id : model.codes.ids()) {
    const Code& code = model[id];
    if (!is_notable(code.total)) continue;
    subjects.push_back({id, {}, code.self, code.total});
    if (code.contexts.size() < 2) continue;
    for (const ContextId at : code.contexts) {
      if (is_notable(model.total_of(at)))
        subjects.push_back({id, at, model.self_of(at), model.total_of(at)});
    }
  }
  // Work of its own counts for more, or the chains of callers would take every place.
  std::ranges::stable_sort(subjects, std::greater{}, [&](const RowMixes& subject) {
    return 10 * weight_of(model, subject.self) + weight_of(model, subject.total);
  });
  subjects.resize(std::min(most, subjects.size()));
  return subjects;
}

}  // namespace

Cell nested(Table table) { return std::make_shared<const Table>(std::move(table)); }

Cell code_cell(CodeId code) { return code ? Cell(std::int64_t{code.index}) : Cell(); }

Table without(Table table, std::initializer_list<std::string_view> keys) {
  std::erase_if(table.columns, [&](const Column& column) {
    return std::ranges::find(keys, column.key) != keys.end();
  });
  return table;
}

Table figures_for_page(Table table) {
  if (table.find(mean_trip_count.dividend)) add_quotient(table, mean_trip_count);
  for (Column& column : table.columns) {
    if (column.is_share)
      column.titled(column.covers == Covers::self ? "Self %" : "Total %").adds_up = true;
  }
  return without(std::move(table), {"elapsed", "self_elapsed", "self_wait_time", "samples"});
}

Table with_code(Table table) {
  column_adder(table, table.identity)("code", Unit::none,
                                      [](const Identity& row) { return code_cell(row.code); });
  return table;
}

Table by_code(Table table) {
  return with_code(
      without(std::move(table), {"id", "kind", "name", "function", "file", "line", "module"}));
}

Table page_contexts(const Model& model, double least_weight) {
  TableOf<TreeRow> table(tree_rows(model, least_weight));
  const auto add = [&](std::string key, auto get) {
    table.add(std::move(key), Unit::none, [&model, get](const TreeRow& row) {
      return row.id ? Cell(get(model[row.id])) : Cell();
    });
  };
  // As distances from the row's own number, these two take a tenth of the room.
  const auto add_distance = [&](std::string key, auto get) {
    table.columns.push_back({std::move(key), [target = table.each(get)](std::size_t row) {
                               return target(row)
                                          ? Cell(*target(row) - static_cast<std::int64_t>(row))
                                          : Cell();
                             }});
  };
  add_distance("parent", &TreeRow::parent);
  add_distance("context", [](const TreeRow& row) {
    return row.id ? std::optional<std::int64_t>(row.id.index) : std::nullopt;
  });
  table.add("folded", Unit::count, &TreeRow::folded).adds_up = true;
  add("code", [](const Context& context) { return code_cell(context.code); });
  add("call_file", [&](const Context& context) { return file_cell(model, context.call_site); });
  add("call_line", [](const Context& context) { return line_cell(context.call_site); });
  add("inlined", [](const Context& row) { return row.kind == profile::Node::Kind::inlined; });
  add_figure_columns(table, model, table.each([&](const TreeRow& row) {
    return row.id ? figures_of(model, row.id) : Figures{.total = *row.sum};
  }));
  table.identity = table.each([&](const TreeRow& row) {
    return Identity{
        .code = row.id ? model[row.id].code : CodeId{}, .parent = row.parent, .context = row.id};
  });
  return table;
}

Table page_splits(const MixFigures& figures) {
  using PageRow = std::pair<std::string, Part>;
  std::vector<PageRow> rows;
  for (const auto& [split, parts] :
       {std::pair("Precision", &figures.by_precision), std::pair("Width", &figures.by_width),
        std::pair("Class", &figures.by_class)}) {
    for (const Part& part : *parts) {
      if (part.flop != 0) rows.emplace_back(split, part);
    }
  }
  TableOf<PageRow> table(std::move(rows));
  table.add("split", Unit::none, &PageRow::first);
  table.add("name", Unit::none, [](const PageRow& row) { return row.second.name; });
  table.add("flop", Unit::count, [](const PageRow& row) { return row.second.flop; });
  return table;
}

Table page_analytics(const Model& model, std::size_t most) {
  TableOf<RowMixes> table(with_mixes(model, notable_subjects(model, most)));
  const auto cost = table.each(&RowMixes::judged);
  table.add("code", Unit::none, [](const RowMixes& row) { return code_cell(row.code); });
  table.add("context", Unit::none, [](const RowMixes& row) { return index_cell(row.context); });
  table.add("by_total", Unit::none, &RowMixes::by_total);
  add_rate_columns(table, model, cost);
  add_roof_columns(table, model, cost);
  table.add("lane_use_percent", Unit::percent, [&](const RowMixes& row) {
    const MixFigures figures = row.judged_figures(model);
    return percent_cell(figures.active_lanes, figures.masked_lanes);
  });
  table.add("splits", Unit::none, [&](const RowMixes& row) {
    return row.total.flop == 0 ? Cell() : nested(page_splits(row.judged_figures(model)));
  });
  table.add("total_splits", Unit::none, [&](const RowMixes& row) {
    const bool differs = !row.by_total() && row.total.flop != row.self.flop;
    return differs ? nested(page_splits(figures_of(row.total_mixes, model.flop_rule))) : Cell();
  });
  table.add("mix", Unit::none, [](const RowMixes& row) {
    return nested(without(
        mix_table(row), {"operation", "precision", "width", "self_lane_use", "total_lane_use",
                         "self_operations", "total_operations", "self_percent", "total_percent"}));
  });
  return table;
}

Table page_total_dots(const Model& model, std::size_t most) {
  std::vector<CodeId> codes = codes_within(model, "");
  const auto total = [&](CodeId id) -> const TimedCost& { return model[id].total; };
  std::erase_if(codes, [&](CodeId id) { return total(id).flop == 0 || total(id).cpu_ns == 0; });
  std::ranges::stable_sort(codes, is_hotter, total);
  codes.resize(std::min(most, codes.size()));

  return by_code(dot_table(model, std::move(codes), Covers::other));
}

Table page_roofs(const Model& model) {
  std::map<std::uint32_t, Timing> timings;
  for (const machine::Roof& roof : model.roofs) timings[roof.threads] = {.threads = roof.threads};
  for (const Code& code : model.codes) {
    for (const TimedCost* cost : {&code.total, &dot_of(code)}) {
      if (cost->flop != 0 && cost->cpu_ns != 0) timings[cost->timing.threads] = cost->timing;
    }
  }
  std::vector<machine::Roof> roofs;
  for (const auto& [threads, timing] : timings) {
    for (machine::Roof& roof : roofs_over(model, timing)) {
      roof.threads = threads;
      if (roof.value > 0) roofs.push_back(roof);
    }
  }
  using machine::Roof;
  TableOf<Roof> table(std::move(roofs));
  table.add("name", Unit::none, title_of);
  table.add("resource", Unit::none, [](const Roof& roof) {
    return std::string(machine::resource_names[static_cast<std::size_t>(roof.limit.resource)]);
  });
  table.add("width", Unit::none,
            [](const Roof& roof) { return static_cast<std::int64_t>(roof.limit.width); });
  table.add("precision", Unit::none,
            [](const Roof& roof) { return text_cell(std::string(isa::name_of(roof.precision))); });
  table.add("threads", Unit::none, [](const Roof& roof) { return std::int64_t{roof.threads}; });
  table.add("value", Unit::number, &Roof::value);
  table.add("scaled", Unit::none, &Roof::scaled);
  return table;
}

}  // namespace eaves::views
