#include "views/page/page_data.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/error.hpp"
#include "views/columns.hpp"
#include "views/lookup.hpp"
#include "views/page/page_tables.hpp"
#include "views/view.hpp"

namespace eaves::views {
namespace {

struct Limits {
  std::size_t contexts;
  std::size_t shares;  // rows of the balance view
  std::size_t dots;
  std::size_t analytics;
};
constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr Limits whole{unlimited, 200'000, unlimited, 2'000};
constexpr Limits abridged{5'000, 5'000, 500, 250};

// The page shows these as they are, where the result has their data.
constexpr std::array<std::string_view, 5> optional_views{"access", "locality", "messages",
                                                         "collectives", "advice"};

using Fields = std::vector<std::pair<std::string, Cell>>;

Table record(const Fields& fields) {
  Table table{.size = 1};
  for (const auto& [key, value] : fields) {
    table.columns.push_back({key, [cell = value](std::size_t) { return cell; }});
  }
  return table;
}

Table rows_where(const Table& table, const auto& keep) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table.size; ++row) {
    if (keep(row)) rows.push_back(row);
  }
  return subset(table, std::move(rows));
}

Table heaviest(Table table, std::size_t most) {
  table.top = most;
  return subset(table, table.top_rows());
}

// The weight that at most `most` contexts exceed.
double least_weight(const Model& model, std::size_t most) {
  if (model.contexts.size() <= most) return -1;
  std::vector<double> weights;
  weights.reserve(model.contexts.size());
  for (const ContextId id : model.contexts.ids())
    weights.push_back(weight_of(model, model.total_of(id)));
  std::ranges::nth_element(weights, weights.begin() + static_cast<long>(most), std::greater{});
  return weights[most];
}

// The bottom-up rows that weigh more than `least`, which include those of all such contexts.
Table code_table(const Model& model, double least, const Grouping& grouping) {
  Table table = without(bottom_up(model, {}).rows,
                        {"self_time_percent", "total_time_percent", "elapsed", "self_elapsed",
                         "self_wait_time", "self_time_per_call", "samples"});
  const auto code = [identity = table.identity](std::size_t row) { return identity(row).code; };
  table.columns.push_back({"code", [code](std::size_t row) { return code_cell(code(row)); }});
  table.columns.push_back({"group", [&model, code, grouping](std::size_t row) {
                             const Code& function = model[model[code(row)].function];
                             return std::string(grouping.group_of(
                                 function.bare_name, model.module_name(function.module)));
                           }});
  table.columns.push_back({"via", [&model, code](std::size_t row) {
                             return std::int64_t{inlining_line(model, model[code(row)])};
                           }});
  return rows_where(table, [&](std::size_t row) {
    const Code& each = model[code(row)];
    const auto is_root = [&](ContextId id) { return !model[id].parent; };
    return weight_of(model, each.total) > least || std::ranges::any_of(each.contexts, is_root);
  });
}

// Of whole functions, the hottest first.
Table share_table(const Model& model, double least, std::size_t most) {
  const Table rows = balance(model, {}).rows;
  Table table =
      without(by_code(rows), {"process", "rank", "host", "pid", "thread", "min_time", "mean_time",
                              "max_time", "imbalance", "self_time_per_call"});
  table.columns.push_back({"member", [identity = rows.identity](std::size_t row) {
                             return static_cast<std::int64_t>(identity(row).position[0]);
                           }});
  CodeId last;
  std::size_t kept = 0;
  return rows_where(table, [&](std::size_t row) {
    const CodeId code = rows.identity(row).code;
    if (weight_of(model, model[code].total) <= least || (kept >= most && code != last))
      return false;
    last = code;
    ++kept;
    return true;
  });
}

Table member_table(const Model& model) {
  TableOf<Member> table(model.members);
  table.add("name", Unit::none, &Member::name);
  table.add("rank", Unit::none, [](const Member& row) { return std::int64_t{row.rank}; });
  table.add("host", Unit::none, &Member::host);
  return table;
}

// With what tells each row's partner in a comparison.
Table with_identity(Table table) {
  if (!table.identity) return table;
  const PerRow<Identity> identity = table.identity;
  table.columns.push_back({"code", [=](std::size_t row) { return code_cell(identity(row).code); }});
  table.columns.push_back({"position", [=](std::size_t row) {
                             const auto [first, second] = identity(row).position;
                             return fmt::format("{} {}", first, second);
                           }});
  table.columns.push_back(
      {"order", [=](std::size_t row) { return static_cast<double>(identity(row).order); }});
  return table;
}

Table view_record(const View& view, const Model& model) {
  try {
    const Report report = view.make(model, {});
    return record({{"rows", nested(with_identity(report.rows))}, {"notes", report.notes}});
  } catch (const Error& error) {
    return record({{"missing", std::string(error.what())}});
  }
}

Table result_record(const PageResult& result, const Limits& limits, bool with_source) {
  const Model& model = result.ungrouped;
  const double least = least_weight(model, limits.contexts);
  const Report overview = summary(model, {});
  const auto hottest = std::ranges::find(overview.sections, "Hottest loops", &Section::title);
  const Table shares = share_table(model, least, limits.shares);
  const Table disassembly = page_disassembly(model);  // the model keeps it, for the advice
  std::size_t all_shares = 0;
  for (const Code& code : model.codes) all_shares += code.shares.size();
  std::vector<std::string> closed = result.grouping.names();
  std::erase_if(closed, [&](const std::string& name) {
    return std::ranges::find(result.grouping.opened, name) != result.grouping.opened.end();
  });

  Fields fields{{"name", result.name},
                {"report_command", "eaves report " + shell_quoted(result.name)},
                {"command", shell_command(model.run.command)},
                {"exact_flop", exact(model.total.flop)},
                {"summary", nested(overview.rows)},
                {"splits", nested(page_splits(figures_of(model.mixes, model.flop_rule)))},
                {"hottest", nested(by_code(std::get<Table>(hottest->body)))},
                {"codes", nested(code_table(model, least, every_group(result.grouping)))},
                {"contexts", nested(page_contexts(model, least))},
                {"analytics", nested(page_analytics(model, limits.analytics))},
                {"dots", nested(heaviest(by_code(roofline(model, {}).rows), limits.dots))},
                {"total_dots", nested(page_total_dots(model, limits.dots))},
                {"roofs", nested(page_roofs(model))},
                {"lines", nested(page_lines(model))},
                {"disassembly", nested(with_source ? disassembly : subset(disassembly, {}))},
                {"members", nested(member_table(model))},
                {"by_thread", model.member_kind == Members::thread},
                {"shares", nested(shares)},
                {"lacks_shares", shares.size < all_shares},
                {"groups", nested(code_table(result.grouped, -1, {}))},
                {"group_shares", nested(share_table(result.grouped, -1, unlimited))},
                {"closed_groups", closed}};
  for (const View& view : all_views()) {
    if (std::ranges::find(optional_views, view.name) == optional_views.end()) continue;
    fields.emplace_back(view.name, nested(view_record(view, model)));
  }
  return record(fields);
}

// For each code of B, its partner in A.
Table partner_table(const Model& a, const Model& b, const std::vector<Rename>& renames) {
  TableOf<CodeId> table(partners_in(a, b, renames));
  table.add("code", Unit::none, code_cell);
  return table;
}

}  // namespace

Grouping every_group(Grouping grouping) {
  grouping.major = true;
  grouping.opened.clear();
  return grouping;
}

Table page_data(std::span<const PageResult> results, const PageOptions& options) {
  const Model& first = results.front().ungrouped;
  Fields fields{{"view", options.view},
                {"operation", options.operation},
                {"processes", options.processes},
                {"with_source", options.with_source}};
  if (!options.of.empty()) {
    fields.emplace_back("selected", id_of(first, codes_named(first, options.of).front()));
  }
  // Loops are recognised by their text, so this comes before that is dropped.
  if (results.size() == 2) {
    fields.emplace_back("partners",
                        nested(partner_table(first, results[1].ungrouped, options.renames)));
  }
  for (const PageResult& result : results) {
    if (!options.with_source) result.ungrouped.excerpts.clear();
    fields.emplace_back(
        &result == results.data() ? "a" : "b",
        nested(result_record(result, options.abridged ? abridged : whole, options.with_source)));
  }
  return record(fields);
}

}  // namespace eaves::views
