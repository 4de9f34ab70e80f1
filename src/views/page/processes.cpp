#include "views/page/processes.hpp"

#include <map>

#include "views/page/page_tables.hpp"
#include "views/page/table_tools.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {

Model with_joined_members(const Model& model, Members kind) {
  Model joined{.run = model.run,
               .total = model.total,
               .overhead_ns = model.overhead_ns,
               .codes = model.codes,
               .member_kind = model.member_kind};  // which says what is known of a share
  joined.mpi.any = model.mpi.any;
  std::map<std::string, MemberId> by_name;
  eaves::Table<MemberId, Member> joined_ids;
  for (Member member : model.members) {
    member.name = joined_member_name(kind, member.host);
    const auto [known, is_new] = by_name.try_emplace(member.name);
    if (is_new) known->second = joined.members.add(std::move(member));
    joined_ids.add(known->second);
  }
  for (Code& code : joined.codes) {
    for (const Share& share : std::exchange(code.shares, {})) {
      Share& sum = code.share_of(joined_ids[share.member]);
      sum.calls += share.calls;
      sum.mpi_bytes += share.mpi_bytes;
      sum.self += share.self;
      sum.total += share.total;
    }
  }
  return joined;
}

Table page_balance(const Model& model, const Model& together) {
  const auto figures = [](const Table& table) {
    return without(table, {"kind", "name", "function", "file", "line", "module", "process", "rank",
                           "host", "pid", "thread"});
  };
  const Table rows = balance(model, {}).rows;
  std::vector<std::size_t> firsts;
  std::vector<std::size_t> parents;
  for (std::size_t row = 0; row < rows.size; ++row) {
    if (row == 0 || rows.identity(row).code != rows.identity(row - 1).code) firsts.push_back(row);
    parents.push_back(firsts.size() - 1);
  }

  // Both models list their functions in the same order. Each share has its function's spread.
  const std::initializer_list<std::string_view> spread_keys{"min_time", "mean_time", "max_time",
                                                            "imbalance"};
  Table functions = without(figures(balance(together, {}).rows), spread_keys);
  const Table spreads = subset(rows, std::move(firsts));
  for (const std::string_view key : spread_keys) functions.columns.push_back(*spreads.find(key));

  Table shares = without(figures(rows), spread_keys);
  shares.columns.push_back({"position", [identity = rows.identity](std::size_t row) {
                              return static_cast<std::int64_t>(identity(row).position[0]);
                            }});
  return two_levels(functions, shares, [&](std::size_t row) { return parents[row]; });
}

Table page_collectives(const Model& model) {
  const Report report = collectives(model, {});
  Table operations = std::get<Table>(report.sections.front().body);
  Table ranks = report.rows;
  std::map<std::string, std::size_t> row_of;
  for (std::size_t row = 0; row < operations.size; ++row) row_of[operations.label(row).name] = row;
  // A rank's label has the operation as its name, and the rank as its detail.
  for (Table* table : {&operations, &ranks}) {
    const auto name = [label = table->label](std::size_t row) {
      const Label text = label(row);
      return text.detail.empty() ? text.name : text.detail;
    };
    table->columns.push_back({"position", name});
    table->identity = [name](std::size_t row) {
      return Identity{.position = {std::hash<std::string>{}(name(row))}};
    };
  }
  return two_levels(operations, ranks,
                    [&](std::size_t row) { return row_of[ranks.label(row).name]; });
}

}  // namespace eaves::views
