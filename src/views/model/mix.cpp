#include "views/model/mix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "views/model/attribute.hpp"
#include "views/reports/columns.hpp"

namespace eaves::views {
namespace {

using isa::Operation;
using isa::Precision;
using isa::Width;

std::string width_name(Width width) {
  const std::string name(isa::name_of(width));
  return width == Width::scalar || width == Width::tile ? name : name + "-bit";
}

std::string class_name(Operation operation) {
  return operation == Operation::fma ? "FMA" : std::string(isa::name_of(operation));
}

// One part for each enumerator up to `last`, at the index of its value.
template <typename Enum, typename Name>
std::vector<Part> parts_up_to(Enum last, Name name) {
  std::vector<Part> parts;
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    const std::string key = lower_case(isa::name_of(static_cast<Enum>(value)));
    parts.push_back({"flop_" + key, std::string(name(static_cast<Enum>(value)))});
  }
  return parts;
}

struct MixRow {
  std::optional<isa::Class> kind;
  profile::Mix self;
  profile::Mix total;
};

std::string name_of(const MixRow& row) {
  if (!row.kind) return "general-purpose";
  if (row.kind->operation == Operation::control) return "jumps and calls";
  if (row.kind->operation == Operation::quad) return "quad precision in software";
  if (row.kind->operation == Operation::unclassified) return "unclassified";
  const std::string precision(isa::name_of(row.kind->precision));
  return fmt::format("{} {}{}", width_name(row.kind->width),
                     precision.empty() ? "" : precision + " ", class_name(row.kind->operation));
}

// "98.0% DP, 2.0% SP".
std::string describe(std::vector<Part> parts) {
  std::erase_if(parts, [](const Part& part) { return part.flop == 0; });
  std::ranges::stable_sort(parts, std::greater{}, &Part::flop);
  std::int64_t flop = 0;
  for (const Part& part : parts) flop += part.flop;
  std::vector<std::string> phrases;
  std::vector<std::string> traces;
  for (const Part& part : parts) {
    if (part.flop < flop / 1000) {
      traces.push_back(part.name);
    } else {
      phrases.push_back(percent_of(part.flop, flop) + " " + part.name);
    }
  }
  if (!traces.empty()) phrases.push_back("a trace of " + join(traces, " and "));
  return join(phrases, ", ");
}

}  // namespace

MixFigures figures_of(const Mixes& mixes, isa::FlopRule rule) {
  static const MixFigures blank{
      .by_precision = parts_up_to(Precision::extended, [](auto p) { return isa::name_of(p); }),
      .by_width = parts_up_to(Width::tile, width_name),
      .by_class = parts_up_to(Operation::transcendental, class_name)};

  MixFigures figures = blank;
  for (const profile::Mix& mix : mixes) {
    const auto [operation, precision, width] = mix.kind;
    figures.masked_lanes += mix.masked_lanes;
    figures.active_lanes += mix.active_lanes;
    if (operation == Operation::integer) figures.integer_operations += mix.operations;
    if (operation == Operation::quad) figures.quad_operations += mix.operations;
    if (!isa::is_flop(operation, rule)) continue;
    figures.flop += mix.operations;
    figures.by_precision[static_cast<std::size_t>(precision)].flop += mix.operations;
    figures.by_width[static_cast<std::size_t>(width)].flop += mix.operations;
    figures.by_class[static_cast<std::size_t>(operation)].flop += mix.operations;
    if (operation == Operation::fma) figures.fma_flop += mix.operations;
    if (width != Width::scalar) figures.vector_flop += mix.operations;
  }
  figures.by_precision.erase(figures.by_precision.begin());  // no FLOP is without one
  return figures;
}

std::vector<RowMixes> with_mixes(const Model& model, std::vector<RowMixes> rows) {
  eaves::Table<RowMixes*, Code> of_code(model.codes.size());
  eaves::Table<RowMixes*, Context> of_context(model.contexts.size());
  for (RowMixes& row : rows) (row.context ? of_context[row.context] : of_code[row.code]) = &row;
  const auto is_row = [&](ContextId id) {
    return id && (of_context[id] != nullptr || of_code[model[id].code] != nullptr);
  };
  // Most contexts bear on the rows only through an ancestor's total. A connected run of those adds
  // its mixes to its topmost context, which leaves few to attribute.
  Sparse<Mixes, Context> own;
  eaves::Table<ContextId, Context> stand_ins(model.contexts.size());
  for (const ContextId id : model.contexts.ids()) {
    const Context& context = model[id];
    const bool matters = is_row(id) || is_row(context.function) || is_row(context.loop);
    if (!matters && context.parent) stand_ins[id] = stand_ins[context.parent];
    if (!matters && !stand_ins[id]) stand_ins[id] = id;
    own[matters ? id : stand_ins[id]] += context.own_mixes;
  }
  const std::tuple tables(&of_code, &of_context);
  attribute(model, own, [&]<typename Key>(Id<Key> id, Extent extent, const Mixes& mixes) {
    RowMixes* row = (*std::get<eaves::Table<RowMixes*, Key>*>(tables))[id];
    if (!row || extent == Extent::loopless) return;
    (extent == Extent::self ? row->self_mixes : row->total_mixes) += mixes;
  });
  return rows;
}

Facts mix_facts(const MixFigures& figures) {
  Facts facts;
  if (figures.flop != 0) {
    facts = {{"Precision", describe(figures.by_precision)},
             {"Width", describe(figures.by_width)},
             {"Class", describe(figures.by_class)}};
  }
  if (figures.quad_operations != 0) {
    facts.push_back(
        {"Quad ops", exact(figures.quad_operations), "done in software, and not among the FLOPs"});
  }
  if (figures.masked_lanes != 0) {
    facts.push_back({"Lane use", percent_of(figures.active_lanes, figures.masked_lanes),
                     "of the lanes of masked instructions were active"});
  }
  return facts;
}

Table mix_table(const RowMixes& subject) {
  const Mixes& self = subject.self_mixes;
  std::vector<MixRow> rows;
  MixRow rest{.self = {.instructions = subject.self.instructions},
              .total = {.instructions = subject.total.instructions}};
  for (const profile::Mix& mix : subject.total_mixes) {
    const auto own = std::ranges::find(self, mix.kind, &profile::Mix::kind);
    rows.push_back({mix.kind, own == self.end() ? profile::Mix{} : *own, mix});
    rest.self.instructions -= rows.back().self.instructions;
    rest.total.instructions -= mix.instructions;
  }
  if (rest.total.instructions != 0) rows.push_back(rest);
  std::ranges::stable_sort(rows, std::greater{}, [](const MixRow& row) {
    return std::pair(row.self.instructions, row.total.instructions);
  });

  TableOf<MixRow> table(std::move(rows));
  const auto add_part = [&](std::string key, auto member) {
    table.add(std::move(key), Unit::none, [member](const MixRow& row) {
      return row.kind ? text_cell(std::string(isa::name_of((*row.kind).*member))) : Cell();
    });
  };
  table.add("name", Unit::none, name_of);
  add_part("operation", &isa::Class::operation);
  add_part("precision", &isa::Class::precision);
  add_part("width", &isa::Class::width);
  for (const auto extent : {&MixRow::self, &MixRow::total}) {
    const bool is_self = extent == &MixRow::self;
    const std::string key = is_self ? "self_" : "total_";
    const std::string title = is_self ? "Self " : "Total ";
    const std::int64_t all = is_self ? subject.self.instructions : subject.total.instructions;
    const int rank = is_self ? 5 : subject.total.instructions != subject.self.instructions ? 2 : 0;
    const auto add = [&](const char* name, const char* heading, Unit unit, int extra, auto get) {
      table.add(key + name, unit, [extent, get](const MixRow& row) { return get(row.*extent); })
          .shown(unit == Unit::percent ? heading : title + heading, rank ? rank + extra : 0);
    };
    using profile::Mix;
    add("instructions", "instructions", Unit::count, 2,
        [](const Mix& mix) { return mix.instructions; });
    add("percent", "%", Unit::percent, 1,
        [all](const Mix& mix) { return percent_cell(mix.instructions, all); });
    add("operations", "operations", Unit::count, 0,
        [](const Mix& mix) { return mix.operations ? Cell(mix.operations) : Cell(); });
    add("lane_use", "Lane use", Unit::percent, 0,
        [](const Mix& mix) { return percent_cell(mix.active_lanes, mix.masked_lanes); });
  }
  table.heading = "Class";
  table.label = table.each([](const MixRow& row) { return Label{name_of(row)}; });
  table.top = 12;
  return table;
}

}  // namespace eaves::views
