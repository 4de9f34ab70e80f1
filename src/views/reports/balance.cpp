#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "base/ratio.hpp"
#include "views/model/lookup.hpp"
#include "views/model/rates.hpp"
#include "views/reports/blocked.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

// A function's self time over the members that take part in it. A working member that never ran it
// counts as zero.
struct Spread {
  CodeId code;
  std::int64_t min_ns = 0;
  std::int64_t max_ns = 0;
  double mean_ns = 0;
  std::int64_t members = 0;
  MemberId busiest;
  // Chance decides who gets a few samples, so they say nothing about the balance.
  bool has_enough_samples = false;
};

Spread spread_of(const Model& model, CodeId id, std::int64_t working_members) {
  const Code& code = model[id];
  const Share& most = *std::ranges::max_element(
      code.shares, {}, [](const Share& share) { return share.self.cost().cpu_ns; });
  Spread spread{.code = id,
                .min_ns = most.self.cost().cpu_ns,
                .max_ns = most.self.cost().cpu_ns,
                .members = working_members,
                .busiest = most.member,
                .has_enough_samples = most.self.cost().samples >= enough_samples};
  std::int64_t sum_ns = 0;
  std::int64_t shares = 0;
  for (const Share& share : code.shares) {
    // A function that is mainly the idle threads' own is spread over them too.
    if (!model.takes_part(share) && model.takes_part(most)) continue;
    if (model.members[share.member].is_idle) ++spread.members;
    spread.min_ns = std::min(spread.min_ns, share.self.cost().cpu_ns);
    sum_ns += share.self.cost().cpu_ns;
    ++shares;
  }
  if (shares < spread.members) spread.min_ns = 0;
  spread.mean_ns = ratio(sum_ns, spread.members);
  return spread;
}

// One bar for each member, or for the busiest of several neighbours where there are many.
std::string bars_of(const Model& model, const Spread& spread) {
  static constexpr std::array bars{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  if (spread.max_ns == 0 || model.members.size() < 2) return "";
  std::vector<std::int64_t> heights(std::min<std::size_t>(model.members.size(), 16));
  for (const Share& share : model[spread.code].shares) {
    std::int64_t& height = heights[share.member.index * heights.size() / model.members.size()];
    height = std::max(height, share.self.cost().cpu_ns);
  }
  std::string text;
  for (const std::int64_t height : heights) {
    const double part = std::clamp(ratio(height, spread.max_ns), 0.0, 1.0);
    text += bars[static_cast<std::size_t>(std::ceil(part * (bars.size() - 1)))];
  }
  return text;
}

void add_spread_columns(Table& table, const Model& model, const PerRow<const Spread*>& spread) {
  const std::size_t first = table.columns.size();
  const auto add = column_adder(table, spread);
  const auto add_time = [&](const char* key, const char* title, auto ns) {
    add(key, Unit::seconds, [&model, ns](const Spread* row) {
      return model.run.timed ? Cell(static_cast<double>(row->*ns) / 1e9) : Cell();
    }).title = title;
  };
  add_time("min_time", "Minimum", &Spread::min_ns);
  add_time("mean_time", "Mean", &Spread::mean_ns);
  add_time("max_time", "Maximum", &Spread::max_ns);
  add("imbalance", Unit::percent, [](const Spread* row) {
    if (row->max_ns == 0 || !row->has_enough_samples) return Cell();
    return Cell(100 * (static_cast<double>(row->max_ns) / row->mean_ns - 1));
  }).title = "Imbalance";
  for (Column& column : std::span(table.columns).subspan(first)) {
    column.samples = [&model, spread](std::size_t row) {
      return model[spread(row)->code].self.samples / spread(row)->members;
    };
  }
}

struct Row {
  std::uint32_t spread;
  std::uint32_t share;
};

void add_member_columns(TableOf<Row>& table, const Model& model, const auto& share) {
  const Members kind = model.member_kind;
  const bool is_thread = kind == Members::thread;
  const auto add = column_adder(
      table, table.each([&model, share](Row row) { return &model.members[share(row).member]; }));
  const auto number = [](bool has_it, std::int64_t value) { return has_it ? Cell(value) : Cell(); };
  add("process", Unit::none, &Member::name).names = Names::first_position;
  add("rank", Unit::none, [=](const Member* member) {
    return number(is_thread || kind == Members::rank, member->rank);
  });
  add("host", Unit::none,
      [=](const Member* member) { return kind == Members::all ? Cell() : Cell(member->host); });
  add("pid", Unit::none,
      [=](const Member* member) { return number(is_thread, member->thread.pid); });
  add("thread", Unit::none,
      [=](const Member* member) { return number(is_thread, member->thread.number); });
}

void add_share_columns(TableOf<Row>& table, const Model& model, const auto& share) {
  const std::size_t first = table.columns.size();
  const auto total = table.each([share](Row row) { return share(row).total.cost(); });
  add_metrics(table, model, Metric::headline, Covers::self,
              table.each([share](Row row) { return share(row).self.cost(); }));
  add_metrics(table, model, Metric::headline, Covers::total, total);
  // A gate judges a change in these two by the weight of its row, and not as a part of a whole.
  add_metric(table, model, &Cost::mpi_bytes, Covers::total, table.each([share](Row row) {
    return Cost{.mpi_bytes = share(row).mpi_bytes};
  })).whole = 0;
  add_metric(table, model, &Cost::wait_ns, Covers::total, total).whole = 0;
  add_quotient(table, time_per_call);
  cover_from(table, first, Covers::other);
  if (model.member_kind != Members::thread) return;

  // A result has its instruction mixes and its messages only for all threads together.
  for (const std::string_view key : {"self_flop", "total_flop", "mpi_bytes"}) {
    std::ranges::find(table.columns, key, &Column::key)->cell = [](std::size_t) { return Cell(); };
  }
}

Table member_table(const Model& model, const TableOf<Spread>& functions) {
  std::vector<Row> rows;
  for (std::uint32_t i = 0; i < functions.size; ++i) {
    const std::size_t shares = model[functions.rows()[i].code].shares.size();
    for (std::uint32_t j = 0; j < shares; ++j) rows.push_back({i, j});
  }
  const auto spread = [at = functions.each([](const Spread& each) { return &each; })](Row row) {
    return at(row.spread);
  };
  const auto code = [spread](Row row) { return spread(row)->code; };
  const auto share = [&model, code ](Row row) -> auto& {
    return model[code(row)].shares[row.share];
  };

  TableOf<Row> table(std::move(rows));
  add_code_columns(table, model, table.each(code));
  add_member_columns(table, model, share);
  add_calls(table, model, table.each([&model, code, share](Row row) {
    return model[code(row)].called ? Calls(share(row).calls) : Calls();
  }));
  add_share_columns(table, model, share);
  add_spread_columns(table, model, table.each(spread));
  show(table, {{"process", "Process", 10},
               {"self_time", 9},
               {"total_time", 8},
               {"wait_time", 1},
               {"calls", 7},
               {"self_time_per_call", 3},
               {"self_flop", 5},
               {"self_bytes", 4},
               {"mpi_bytes", 2}});
  table.heading = "Function";
  table.top = 32;
  table.weight = table.each([&model, share](Row row) {
    const Cost self = share(row).self.cost();
    return weight_of(model, {.cpu_ns = self.cpu_ns, .wait_ns = self.wait_ns, .flop = self.flop});
  });
  table.identity = table.each([code, share](Row row) {
    return Identity{.code = code(row), .position = {share(row).member.index}};
  });
  return table;
}

TableOf<Spread> function_table(const Model& model, const std::string& name) {
  std::vector<CodeId> codes = codes_within(model, name);
  for (CodeId& id : codes) id = model[id].function;
  std::ranges::sort(codes);
  codes.erase(std::unique(codes.begin(), codes.end()), codes.end());
  std::erase_if(codes, [&](CodeId id) { return model[id].shares.empty(); });
  codes = hottest_self_first(model, std::move(codes));
  std::vector<Spread> spreads;
  spreads.reserve(codes.size());
  const std::int64_t working = std::ranges::count(model.members, false, &Member::is_idle);
  for (const CodeId id : codes) spreads.push_back(spread_of(model, id, working));

  TableOf<Spread> table(std::move(spreads));
  add_spread_columns(table, model, table.each([](const Spread& row) { return &row; }));
  table.add("busiest", Unit::none, [&](const Spread& row) {
    return row.max_ns == row.min_ns || !row.has_enough_samples
               ? Cell()
               : Cell(model.members[row.busiest].name);
  });
  table.add("bars", Unit::none, [&](const Spread& row) { return text_cell(bars_of(model, row)); });
  show(table, {{"min_time", 6},
               {"mean_time", 7},
               {"max_time", 8},
               {"imbalance", 9},
               {"busiest", "Busiest", 4},
               {"bars", "Spread", 3}});
  table.heading = "Function";
  table.label = table.each([&](const Spread& row) { return label_of(model, row.code); });
  table.top = 15;
  return table;
}

std::string members_text(const Model& model) {
  const std::int64_t count = std::ssize(model.members);
  switch (model.member_kind) {
    case Members::thread:
      return counted(count - model.idle_threads, "thread") +
             (model.idle_threads != 0 ? fmt::format(" ({} more were idle)", model.idle_threads)
                                      : "");
    case Members::rank: return counted(count, "rank");
    case Members::node: return counted(count, "node");
    default: return "all processes together";
  }
}

}  // namespace

Report balance(const Model& model, const Request& request) {
  const TableOf<Spread> functions = function_table(model, request.of);
  Report report{.rows = member_table(model, functions)};
  report.sections = {{"Load balance",
                      "self time over " + members_text(model) +
                          ", in all contexts; imbalance is how far the maximum is above the mean",
                      functions}};
  if (request.of.empty()) report.sections.push_back(blocked_section(model));
  if (!request.of.empty()) report.sections.push_back({"Shares", "", report.rows});
  const auto first = std::ranges::find_if(
      functions.rows(), [&](const Spread& row) { return !model[row.code].is_overhead(); });
  if (first == functions.rows().end()) return report;
  const std::string hottest = handle_of(model, first->code);
  if (request.of.empty()) {
    report.next_purpose = "each one's share of the hottest function";
    report.next = {"--view", "balance", "--of", hottest};
  } else {
    report.next_purpose = "who calls it";
    report.next = {"--view", "callers", "--of", hottest};
  }
  return report;
}

}  // namespace eaves::views
