#include <fmt/core.h>

#include "views/limits/account_columns.hpp"
#include "views/model/lookup.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/dots.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {

Report bottlenecks(const Model& model, const Request& request) {
  // A row with less of the program's time has no stored code, and too few samples.
  constexpr double least_share = 0.005;
  std::vector<CodeId> codes = codes_within(model, request.of);
  std::erase_if(codes, [&](CodeId id) {
    const std::int64_t ns = dot_of(model[id]).cpu_ns;
    return model[id].is_overhead() || model[id].is_region() || ns == 0 ||
           (request.of.empty() && ratio(ns, model.total.cpu_ns) < least_share);
  });
  TableOf<CodeId> table = dot_table(model, std::move(codes));
  add_account_columns(table, model, table.each(std::identity{}));
  table.top = 10;
  show(table, {{"time", 9},
               {"limit_text", 8},
               {"account", 7},
               {"kernel_time", 1},
               {"core_time", 1},
               {"branch_time", 1},
               {"memory_time", 1},
               {"unexplained_time", 1}});

  Report report{.rows = table};
  if (table.size == 0) {
    const char* why = model.run.timed ? "no loop or function ran long enough to be sampled"
                                      : "this result has no times; a plain `eaves run` has them";
    report.sections = {{"Bottlenecks", "", Facts{{"None", why}}}};
    return report;
  }
  table.label = [plain = table.label, evidence = table.find("evidence")->cell](std::size_t row) {
    Label label = plain(row);
    label.remark = std::get<std::string>(evidence(row));
    return label;
  };
  report.sections = {{"Bottlenecks", std::string(account_legend), table}};
  report.next_purpose = "what to change";
  report.next = {"--view", "advice"};
  return report;
}

}  // namespace eaves::views
