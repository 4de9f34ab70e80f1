#include "views/limits/bottlenecks.hpp"

#include <fmt/core.h>

#include "base/ratio.hpp"
#include "views/limits/account_columns.hpp"
#include "views/model/lookup.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/dots.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

// The instructions of a dot's critical chain, in the order of their addresses.
Table chain_table(const Model& model, CodeId id) {
  using Row = const decltype(model.disassembly)::value_type*;
  std::vector<Row> rows;
  for (const auto& entry : model.disassembly) {
    const Instruction& each = entry.second;
    if (each.is_on_chain && (each.loop ? each.loop : each.function) == id) rows.push_back(&entry);
  }
  TableOf<Row> table(std::move(rows));
  table.add("address", Unit::none, [](Row row) { return fmt::format("{:#x}", row->first.second); });
  table.add("text", Unit::none, [](Row row) { return row->second.text; });
  add_place_columns(table, model, table.each([](Row row) { return row->second.location; }));
  table.add("place", Unit::none, [&](Row row) { return model.place(row->second.location); })
      .shown("Line", 9);
  table.heading = "Instruction";
  table.label = table.each([](Row row) { return Label{row->second.text}; });
  table.top = 12;
  return table;
}

}  // namespace

Section accounts_section(const Model& model, std::vector<CodeId> codes) {
  std::erase_if(codes, [&](CodeId id) { return !has_account(model, id); });
  TableOf<CodeId> table = dot_table(model, std::move(codes));
  table.top = 10;
  show(table, {{"time", 9}, {"limit_text", 8}, {"account", 7}, {"percent_of_attainable", 4}});
  table.label = [plain = table.label, evidence = table.find("evidence")->cell](std::size_t row) {
    Label label = plain(row);
    label.remark = std::get<std::string>(evidence(row));
    return label;
  };
  return {"Bottlenecks", std::string(account_legend), table};
}

Report bottlenecks(const Model& model, const Request& request) {
  // A row with less of the program's time has no stored code, and too few samples.
  constexpr double least_share = 0.005;
  std::vector<CodeId> codes = codes_within(model, request.of);
  std::erase_if(codes, [&](CodeId id) {
    return request.of.empty() && ratio(dot_of(model[id]).cpu_ns, model.total.cpu_ns) < least_share;
  });
  Report report{.sections = {accounts_section(model, std::move(codes))}};
  Table& rows = report.rows = std::get<Table>(report.sections.front().body);
  const auto code = [identity = rows.identity](std::size_t row) { return identity(row).code; };
  column_adder(rows, code)("chain", Unit::none, [&model](CodeId id) {
    return std::make_shared<const Table>(chain_table(model, id));
  });
  if (rows.size == 0) {
    const char* why = model.run.timed ? "no loop or function ran long enough to be sampled"
                                      : "this result has no times; a plain `eaves run` has them";
    report.sections = {{"Bottlenecks", "", Facts{{"None", why}}}};
    return report;
  }
  if (model.experiments.empty()) {
    report.notes.emplace_back(
        "No loop was timed as a copy, so the core's time counts as unexplained. `eaves run` times "
        "them, in a run of more than 10 ms.");
  }
  for (const std::size_t row : rows.top_rows()) {
    if (account_of(model, code(row)).limit != Limit::dependency_chain) continue;
    report.sections.push_back(
        {"Critical chain", "of " + model[code(row)].name, chain_table(model, code(row))});
    break;
  }
  report.next_purpose = "what to change";
  report.next = {"--view", "advice"};
  return report;
}

}  // namespace eaves::views
