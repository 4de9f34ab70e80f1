#include "views/page/page_data.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <set>

#include "base/error.hpp"
#include "views/compare/circumstances.hpp"
#include "views/compare/compare.hpp"
#include "views/compare/compared_column.hpp"
#include "views/model/lookup.hpp"
#include "views/page/figures.hpp"
#include "views/page/groups.hpp"
#include "views/page/listings.hpp"
#include "views/page/names.hpp"
#include "views/page/page_tables.hpp"
#include "views/page/pairs.hpp"
#include "views/page/processes.hpp"
#include "views/page/table_tools.hpp"
#include "views/page/timeline_data.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/dots.hpp"
#include "views/reports/view.hpp"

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
Table code_table(const Table& rows, const Model& model, double least, const GroupNames& groups) {
  Table table = with_code(figures_for_page(rows));
  const auto code = [identity = table.identity](std::size_t row) { return identity(row).code; };
  const auto add = column_adder(table, code);
  add("group", Unit::none, [groups](CodeId id) { return groups[id]; });
  add("function_kind", Unit::none, [&](CodeId id) {
    const auto kind = static_cast<std::size_t>(model[id].function_kind);
    return std::string(profile::Function::kind_names[kind]);
  });
  add("via", Unit::none, [&](CodeId id) { return std::int64_t{inlining_line(model, model[id])}; });
  const Table shown = rows_where(table, [&](std::size_t row) {
    const Code& each = model[code(row)];
    const auto is_root = [&](ContextId id) { return !model[id].parent; };
    return weight_of(model, each.total) > least || std::ranges::any_of(each.contexts, is_root);
  });
  return with_twins(shown, {"name", "function", "via"});
}

// The hottest functions of a page_balance(), each with all its shares, up to about `most` of those.
Table heaviest_shares(const Table& rows, const Model& model, double least, std::size_t most) {
  std::size_t shares = 0;
  bool is_kept = false;
  return rows_where(with_code(figures_for_page(rows)), [&](std::size_t row) {
    const Identity identity = rows.identity(row);
    if (!identity.parent)
      is_kept = shares < most && weight_of(model, model[identity.code].total) > least;
    if (identity.parent && is_kept) ++shares;
    return is_kept;
  });
}

std::vector<std::string> closed_groups(const Grouping& grouping) {
  std::vector<std::string> closed = grouping.names();
  std::erase_if(closed, [&](const std::string& name) {
    return std::ranges::find(grouping.opened, name) != grouping.opened.end();
  });
  return closed;
}

// Makes the record of each result. A table is made for all results at once, so that its rows can
// be paired before columns and rows are left out.
class PageBuilder {
 public:
  PageBuilder(std::span<const PageResult> results, const PageOptions& options)
      : results_(results), limits_(options.abridged ? abridged : whole), records_(results.size()) {
    for (const std::size_t side : sides()) {
      least_.push_back(least_weight(model(side), limits_.contexts));
      groups_.push_back(group_names(model(side), every_group(results[side].grouping)));
    }
    if (results.size() == 2) {
      partners_ = std::make_shared<const Partners>(Models{&model(0), &model(1)}, options.renames);
      group_partners_ = std::make_shared<const Partners>(
          Models{&results[0].grouped, &results[1].grouped}, std::vector<Rename>());
    }
    // Partners are recognised by their text, so it is dropped only now.
    for (const std::size_t side : sides()) {
      if (!options.with_source) results[side].ungrouped.excerpts.clear();
      add_own_tables(side, options.with_source);
    }
    add_summaries();
    add_profiles();
    add_balances();
    for (const std::size_t side : sides()) add(side, "timeline", page_timeline(model(side)));
    for (const std::string_view name : {"access", "locality", "dependencies", "messages", "advice"})
      add_view(name);
    add_view("bottlenecks");
  }

  void append_to(Fields& fields) const {
    for (const std::size_t side : sides()) {
      fields.emplace_back(side == 0 ? "a" : "b", nested(record(records_[side])));
    }
    std::vector<ShownFunctions> shown;
    for (const std::size_t side : sides()) shown.push_back({&model(side), least_[side]});
    fields.emplace_back("distinctions", nested(page_distinctions(shown)));
    if (!partners_) return;
    std::vector<CodeId> in_a;
    for (const CodeId id : model(1).codes.ids()) in_a.push_back(partners_->codes().partner(1, id));
    TableOf<CodeId> partners(std::move(in_a));
    partners.add("code", Unit::none, code_cell);
    fields.insert(
        fields.end(),
        {{"partners", nested(partners)},
         {"differences", differences_between({&model(0), &model(1)})},
         {"notable_percent", notable_percent},
         {"unfit_note", std::string(unfit_groupings_note)},
         {"grouped_noise", nested(page_grouped_noise(partners_, {groups_[0], groups_[1]},
                                                     closed_groups(results_[0].grouping)))}});
  }

 private:
  using Tables = std::vector<Table>;  // one for each result

  [[nodiscard]] std::vector<std::size_t> sides() const {
    return results_.size() == 2 ? std::vector<std::size_t>{0, 1} : std::vector<std::size_t>{0};
  }
  [[nodiscard]] const Model& model(std::size_t side) const { return results_[side].ungrouped; }

  Tables paired(const PerRow<Table>& make, bool is_grouped = false) {
    Tables tables;
    for (const std::size_t side : sides()) tables.push_back(make(side));
    if (partners_ && tables[0].identity && tables[1].identity) {
      add_pair_columns({&tables[0], &tables[1]}, is_grouped ? group_partners_ : partners_,
                       next_pair_);
    }
    return tables;
  }

  void add(std::size_t side, std::string key, Table table) {
    records_[side].emplace_back(std::move(key), nested(std::move(table)));
  }

  // Adds the tables that a comparison shows for one side at a time, and so does not pair.
  void add_own_tables(std::size_t side, bool with_source) {
    const PageResult& result = results_[side];
    const Model& own = model(side);
    records_[side] = {{"name", result.name},
                      {"report_command", "eaves report " + shell_quoted(result.name)},
                      {"command", shell_command(own.run.command)},
                      {"exact_flop", exact(own.total.flop)},
                      {"by_thread", own.member_kind == Members::thread},
                      {"processes", result.processes},
                      {"closed_groups", closed_groups(result.grouping)}};
    const Table disassembly = page_disassembly(own);  // the model keeps it, for the advice
    add(side, "splits", page_splits(figures_of(own.mixes, own.flop_rule)));
    add(side, "analytics", page_analytics(own, limits_.analytics));
    add(side, "roofs", page_roofs(own));
    add(side, "lines", page_lines(own));
    const Table python_lines = with_code(hottest_python_lines(own));
    add(side, "python_lines", with_source ? python_lines : without(python_lines, {"source"}));
    add(side, "files", page_files(own));
    add(side, "disassembly", with_source ? disassembly : subset(disassembly, {}));
    if (!partners_) add(side, "edges", page_edges(own, groups_[side], least_[side]));
  }

  void add_summaries() {
    std::vector<Report> overviews;
    std::vector<std::set<CodeId>> hot(results_.size());
    for (const std::size_t side : sides()) {
      overviews.push_back(summary(model(side), {}));
      const Table hottest = hottest_dots(model(side), {});
      for (std::size_t row = 0; row < hottest.size; ++row) {
        const CodeId code = hottest.identity(row).code;
        hot[side].insert(code);
        // A row that is hot on one side only must still find its partner.
        const CodeId partner = partners_ ? partners_->codes().partner(side, code) : CodeId{};
        if (partner && !model(1 - side)[partner].contexts.empty()) hot[1 - side].insert(partner);
      }
    }
    const Tables totals = paired([&](std::size_t side) { return overviews[side].rows; });
    const Tables hottest = paired([&](std::size_t side) {
      Table table = dot_table(model(side), {hot[side].begin(), hot[side].end()});
      column_adder(table, table.weight)("weight", Unit::none, std::identity{});
      return table;
    });
    const Tables dots = paired([&](std::size_t side) { return roofline(model(side), {}).rows; });
    const Tables total_dots =
        paired([&](std::size_t side) { return page_total_dots(model(side), limits_.dots); });
    for (const std::size_t side : sides()) {
      add(side, "summary", totals[side]);
      add(side, "hottest", without(by_code(hottest[side]), {"evidence", "account"}));
      add(side, "dots",
          heaviest(without(by_code(dots[side]), {"evidence", "account"}), limits_.dots));
      add(side, "total_dots", total_dots[side]);
    }
  }

  void add_profiles() {
    const Tables codes = paired([&](std::size_t side) { return bottom_up(model(side), {}).rows; });
    const Tables groups =
        paired([&](std::size_t side) { return bottom_up(results_[side].grouped, {}).rows; }, true);
    Tables trees =
        paired([&](std::size_t side) { return page_contexts(model(side), least_[side]); });
    if (partners_) add_site_columns({&trees[0], &trees[1]}, *partners_);
    const Tables collectives =
        paired([&](std::size_t side) { return page_collectives(model(side)); });
    for (const std::size_t side : sides()) {
      const Model& grouped = results_[side].grouped;
      add(side, "codes", code_table(codes[side], model(side), least_[side], groups_[side]));
      add(side, "groups", code_table(groups[side], grouped, -1, GroupNames(grouped.codes.size())));
      add(side, "contexts", without(figures_for_page(trees[side]), {"uncertain"}));
      add(side, "collectives", collectives[side]);
    }
  }

  // A record for each way to group processes, from the finest on. It has `names`, and unless the
  // one before has the same processes, `shares` and `group_shares`.
  void add_balances() {
    struct Level {
      const Model* functions;
      const Model* groups;
    };
    std::vector<std::array<Level, 3>> levels;
    for (const PageResult& result : results_) {
      const auto join = [&](const Level& finer, Members kind) {
        return Level{&joined_.emplace_back(with_joined_members(*finer.functions, kind)),
                     &joined_.emplace_back(with_joined_members(*finer.groups, kind))};
      };
      const Level each{&result.ungrouped, &result.grouped};
      const Level node = join(each, Members::node);
      levels.push_back({each, node, join(node, Members::all)});
    }
    const std::array keys{"balance_each", "balance_node", "balance_all"};
    for (std::size_t level = 0; level < keys.size(); ++level) {
      const bool is_new =
          level == 0 || std::ranges::any_of(levels, [&](const auto& own) {
            return own[level].functions->members.size() != own[level - 1].functions->members.size();
          });
      const auto balances = [&](const Model* Level::*part) {
        const auto make = [&](std::size_t side) {
          return page_balance(*(levels[side][level].*part), *(levels[side].back().*part));
        };
        return is_new ? paired(make, part == &Level::groups) : Tables();
      };
      const Tables functions = balances(&Level::functions);
      const Tables groups = balances(&Level::groups);
      for (const std::size_t side : sides()) {
        std::vector<std::string> names;
        for (const Member& member : levels[side][level].functions->members)
          names.push_back(member.name);
        Fields fields{{"names", names}};
        if (is_new) {
          const Table shares =
              heaviest_shares(functions[side], model(side), least_[side], limits_.shares);
          const Table of_groups =
              heaviest_shares(groups[side], results_[side].grouped, -1, unlimited);
          fields.insert(fields.end(), {{"shares", nested(shares)},
                                       {"lacks_shares", shares.size < functions[side].size},
                                       {"group_shares", nested(of_groups)}});
        }
        add(side, keys[level], record(fields));
      }
    }
  }

  // The page shows such a view as it is, where the result has its data.
  void add_view(std::string_view name) {
    const View& view = view_named(name);
    std::vector<Fields> fields(results_.size());
    Tables tables(results_.size());
    for (const std::size_t side : sides()) {
      try {
        Report report = view.make(model(side), {});
        tables[side] = std::move(report.rows);
        if (name == "access")
          tables[side] =
              with_twins(tables[side], {"name", "site_id", "pattern", "access", "variable"});
        fields[side] = {{"notes", report.notes}};
      } catch (const Error& error) {
        fields[side] = {{"missing", std::string(error.what())}};
      }
    }
    if (view.comparable) tables = paired([&](std::size_t side) { return tables[side]; });
    for (const std::size_t side : sides()) {
      const Table& rows = tables[side];
      if (!rows.columns.empty()) {
        fields[side].emplace_back(
            "rows", nested(without(rows.identity ? with_code(rows) : rows, {"chain"})));
      }
      add(side, std::string(name), record(fields[side]));
    }
  }

  std::span<const PageResult> results_;
  Limits limits_;
  std::vector<Fields> records_;
  std::vector<double> least_;  // the weight of the heaviest context that is left out
  std::vector<GroupNames> groups_;
  std::shared_ptr<const Partners> partners_;  // of a comparison
  std::shared_ptr<const Partners> group_partners_;
  std::int64_t next_pair_ = 0;
  std::deque<Model> joined_;  // with their members joined; the tables refer to them
};

}  // namespace

Grouping every_group(Grouping grouping) {
  grouping.major = true;
  grouping.opened.clear();
  return grouping;
}

Table page_data(std::span<const PageResult> results, const PageOptions& options) {
  const Model& first = results.front().ungrouped;
  const bool has_mpi = first.mpi.any || results.back().ungrouped.mpi.any;
  Fields fields{{"figures", nested(page_figures(has_mpi))},
                {"view", options.view},
                {"operation", options.operation},
                {"with_source", options.with_source}};
  if (!options.of.empty()) {
    fields.emplace_back("selected", id_of(first, codes_named(first, options.of).front()));
  }
  const auto builder = std::make_shared<const PageBuilder>(results, options);
  builder->append_to(fields);
  Table data = record(fields);
  // Each cell keeps alive the models that the builder made.
  for (Column& column : data.columns) {
    column.cell = [builder, cell = column.cell](std::size_t row) { return cell(row); };
  }
  return data;
}

}  // namespace eaves::views
