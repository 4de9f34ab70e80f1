#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <tuple>

#include "views/model/access_model.hpp"
#include "views/model/block_names.hpp"
#include "views/model/lookup.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

using memory::Pattern;
using profile::Variable;

struct AccessRow {
  CodeId site;
  CodeId function;
  const profile::Access* access;
  std::size_t number = 0;
};

std::int64_t severity_of(const profile::Access& access) {
  return static_cast<std::int64_t>(access.pattern);
}

// The rows are sorted by loop, the hottest first, and within a loop the worst access comes first.
// They are numbered before `name` filters them, so that a row keeps its number.
std::vector<AccessRow> access_rows(const Model& model, const std::string& name) {
  std::vector<AccessRow> rows;
  for (const auto& [key, access] : model.access.rows) {
    rows.push_back({key.site, key.function, &access});
  }
  std::ranges::stable_sort(rows, {}, [&](const AccessRow& row) {
    return std::tuple(-weight_of(model, model[row.site].self), row.site, -severity_of(*row.access),
                      -row.access->count);
  });
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].number = i + 1;
  const auto selected = loops_selected(model, name);
  std::erase_if(
      rows, [&](const AccessRow& row) { return !selected[row.site] && !selected[row.function]; });
  return rows;
}

Cell stride_cell(const profile::Access& access) {
  if (access.pattern >= Pattern::irregular || access.element_bytes == 0) return {};
  const std::int64_t element = access.element_bytes;
  if (access.stride_bytes % element == 0) return access.stride_bytes / element;
  return static_cast<double>(access.stride_bytes) / static_cast<double>(element);
}

std::int64_t classified(const profile::Access& access) {
  return std::reduce(access.counts.begin(), access.counts.end());
}

// Whether more than a tenth of the access has that pattern.
bool has_part(const profile::Access& access, std::size_t pattern) {
  return access.counts[pattern] > classified(access) / 10;
}

std::int64_t worst_severity_of(const profile::Access& access) {
  std::int64_t worst = severity_of(access);
  for (std::size_t other = worst; other < access.counts.size(); ++other) {
    if (has_part(access, other)) worst = static_cast<std::int64_t>(other);
  }
  return worst;
}

// Such as "! constant 512", or "unit, 30.0% irregular".
std::string pattern_text(const profile::Access& access) {
  constexpr std::array<std::string_view, 5> marks{"", "", "! ", "!! ", "!!! "};
  const auto own = static_cast<std::size_t>(access.pattern);
  std::string text = fmt::format("{}{}", marks[own], memory::pattern_names[own]);
  const std::optional<double> stride = number_in(stride_cell(access));
  if (stride && *stride != 0 && *stride != 1) text += fmt::format(" {}", *stride);
  for (std::size_t other = 0; other < access.counts.size(); ++other) {
    if (other == own || !has_part(access, other)) continue;
    text += fmt::format(", {} {}", percent_of(access.counts[other], classified(access)),
                        memory::pattern_names[other]);
  }
  return text;
}

void add_pattern_columns(TableOf<AccessRow>& table) {
  const auto add =
      column_adder(table, table.each([](const AccessRow& row) { return std::cref(*row.access); }));
  using profile::Access;
  add("type", Unit::none, [](const Access& access) {
    return std::string(memory::pattern_names[static_cast<std::size_t>(access.pattern)]);
  });
  add("severity", Unit::none, severity_of);
  add("stride", Unit::none, stride_cell);
  add("element_bytes", Unit::none,
      [](const Access& access) { return std::int64_t{access.element_bytes}; });
  add("pattern", Unit::none, pattern_text).shows_change = true;
  add("access", Unit::none, [](const Access& access) {
    return std::string(Access::direction_names[static_cast<std::size_t>(access.direction)]);
  });
  Column& count = add("count", Unit::count, [](const Access& access) { return access.count; });
  for (const AccessRow& row : table.rows()) count.whole += static_cast<double>(row.access->count);
  for (std::size_t type = 0; type < static_cast<std::size_t>(Pattern::gather); ++type) {
    add(fmt::format("percent_{}", memory::pattern_names[type]), Unit::percent,
        [type](const Access& access) {
          return percent_cell(access.counts[type], classified(access));
        })
        .more_is_better = type <= static_cast<std::size_t>(Pattern::unit);
  }
}

void add_variable_columns(TableOf<AccessRow>& table, const Model& model) {
  const auto add = column_adder(
      table, table.each([](const AccessRow& row) { return std::cref(row.access->variable); }));
  add("variable", Unit::none,
      [blocks = std::make_shared<BlockNames>(model)](const Variable& variable) {
        return text_cell(blocks->name_of(variable));
      });
  table.columns.back().keeps_end = true;  // which is where the names of heap blocks differ
  add("variable_kind", Unit::none, [](const Variable& variable) {
    return text_cell(std::string(Variable::kind_names[static_cast<std::size_t>(variable.kind)]));
  });
  add("address", Unit::none, [](const Variable& variable) {
    return text_cell(variable.address != 0 ? fmt::format("{:#x}", variable.address) : "");
  });
  add("size", Unit::bytes, [](const Variable& variable) {
    return variable.address != 0 ? Cell(static_cast<std::int64_t>(variable.bytes)) : Cell();
  });
  add("allocated_at", Unit::none,
      [&model](const Variable& variable) { return text_cell(model.place(variable.allocated_at)); });
  add("allocation_path", Unit::none,
      [&model](const Variable& variable) { return text_cell(allocation_path(model, variable)); });
}

}  // namespace

Report access(const Model& model, const Request& request) {
  require_accesses(model);
  TableOf<AccessRow> table(access_rows(model, request.of));
  table.add("id", Unit::none, [](const AccessRow& row) { return fmt::format("P{}", row.number); });
  add_pattern_columns(table);
  add_place_columns(table, model,
                    table.each([](const AccessRow& row) { return row.access->location; }));
  table.add("source", Unit::none, [&](const AccessRow& row) {
    return text_cell(snippet_of(model, row.access->location));
  });
  table.add("site", Unit::none, [&](const AccessRow& row) { return model[row.site].name; })
      .keeps_end = true;
  table.add("site_id", Unit::none, [&](const AccessRow& row) { return id_of(model, row.site); });
  table.add("function", Unit::none, [&](const AccessRow& row) { return model[row.function].name; });
  table.add("module", Unit::none, [&](const AccessRow& row) {
    return text_cell(model.module_name(model[row.function].module));
  });
  add_variable_columns(table, model);
  const auto name = [&](const AccessRow& row) {
    const std::string place = model.place(row.access->location);
    return place.empty() ? model[row.function].name : place;
  };
  table.add("name", Unit::none, name).names = Names::code;
  table.add("worst_severity", Unit::none,
            [](const AccessRow& row) { return worst_severity_of(*row.access); });
  show(table, {{"pattern", "Stride", 9},
               {"access", "Access", 7},
               {"count", "Count", 6},
               {"variable", "Variable", 8},
               {"size", "Size", 2},
               {"site", "Site", 3}});

  table.identity = table.each(
      [](const AccessRow& row) { return Identity{.code = row.site, .access = row.access}; });
  table.heading = "Access";
  table.top = request.top.value_or(table.top);
  table.label = table.each([&model, name](const AccessRow& row) {
    return Label{
        .name = name(row),
        .detail = snippet_of(model, row.access->location),
        .serial = fmt::format("P{}", row.number),
        .identifiers = {model[row.function].name, model[row.site].name, id_of(model, row.site),
                        allocation_path(model, row.access->variable),
                        fmt::format("block {}", row.access->twin + 1)}};
  });
  table.weight = table.each([](const AccessRow& row) {
    return static_cast<double>(row.access->count) *
           static_cast<double>(1 + severity_of(*row.access));
  });

  Report report{.rows = table};
  report.sections = {{"Memory accesses", "strides in elements; " + describe_tracing(model), table}};
  report.next_purpose = "each loop's footprint and cache traffic";
  report.next = {"--view", "locality"};
  if (!request.of.empty()) report.next.insert(report.next.end(), {"--of", request.of});
  return report;
}

}  // namespace eaves::views
