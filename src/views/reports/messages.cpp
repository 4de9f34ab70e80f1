#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "views/model/lookup.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

using Flow = MpiActivity::Flow;

struct RankPair {
  Flow flow;  // as the sender counted it, if its rank was read
  std::int64_t messages_received = 0;
  std::int64_t bytes_received = 0;
};

auto pair_of(const Flow& flow) { return std::pair(flow.sender, flow.receiver); }

std::vector<RankPair> rows_of(const MpiActivity& traffic) {
  std::vector<RankPair> rows;
  rows.reserve(traffic.sent.size() + traffic.received.size());
  for (const Flow& flow : traffic.sent) rows.push_back({flow});
  for (const Flow& flow : traffic.received) {
    const bool has_sender = traffic.ranks.contains(flow.sender);
    rows.push_back(
        {has_sender ? Flow{flow.sender, flow.receiver} : flow, flow.messages, flow.bytes});
  }
  std::ranges::sort(rows, {}, [](const RankPair& row) { return pair_of(row.flow); });

  std::size_t kept = 0;
  for (const RankPair& row : rows) {
    if (kept == 0 || pair_of(rows[kept - 1].flow) != pair_of(row.flow)) {
      rows[kept++] = row;
      continue;
    }
    RankPair& sum = rows[kept - 1];
    sum.flow.messages += row.flow.messages;
    sum.flow.bytes += row.flow.bytes;
    sum.messages_received += row.messages_received;
    sum.bytes_received += row.bytes_received;
  }
  rows.resize(kept);
  return rows;
}

std::string rank_name(std::int32_t rank) { return fmt::format("rank {}", rank); }

Table pair_table(const MpiActivity& traffic) {
  TableOf<RankPair> table(rows_of(traffic));
  table.add("sender", Unit::none,
            [](const RankPair& row) { return std::int64_t{row.flow.sender}; });
  table.add("receiver", Unit::none,
            [](const RankPair& row) { return std::int64_t{row.flow.receiver}; });
  table.add("messages", Unit::count, [](const RankPair& row) { return row.flow.messages; })
      .shown("Messages", 8)
      .adds_up = true;
  table.add("bytes", Unit::bytes, [](const RankPair& row) { return row.flow.bytes; })
      .shown("Bytes", 9)
      .adds_up = true;
  add_quotient(table, mean_message_bytes).priority = 5;
  const auto if_read = [&traffic](std::int64_t RankPair::*count) {
    return [&traffic, count](const RankPair& row) {
      return traffic.ranks.contains(row.flow.receiver) ? Cell(row.*count) : Cell();
    };
  };
  table.add("messages_received", Unit::count, if_read(&RankPair::messages_received)).adds_up = true;
  table.add("bytes_received", Unit::bytes, if_read(&RankPair::bytes_received))
      .shown("Received", 3)
      .adds_up = true;
  table
      .add("sender_name", Unit::none,
           [](const RankPair& row) { return rank_name(row.flow.sender); })
      .names = Names::first_position;
  table
      .add("receiver_name", Unit::none,
           [](const RankPair& row) { return rank_name(row.flow.receiver); })
      .names = Names::second_position;
  table.heading = "Sender and receiver";
  table.label = table.each([](const RankPair& row) {
    return Label{fmt::format("rank {} to rank {}", row.flow.sender, row.flow.receiver)};
  });
  table.weight =
      table.each([](const RankPair& row) { return static_cast<double>(row.flow.bytes); });
  table.identity = table.each([](const RankPair& row) {
    return Identity{.position = {static_cast<std::uint64_t>(row.flow.sender),
                                 static_cast<std::uint64_t>(row.flow.receiver)}};
  });
  return table;
}

Table function_table(const Model& model) {
  std::vector<CodeId> codes = codes_within(model, "");
  std::erase_if(codes, [&](CodeId id) { return !model[id].is_mpi; });
  std::ranges::stable_sort(codes, std::greater{}, [&](CodeId id) {
    const Code& code = model[id];
    return std::tuple(code.self.cpu_ns + code.self.wait_ns, code.self.mpi_bytes, code.calls);
  });
  TableOf<CodeId> table(std::move(codes));
  add_figure_columns(table, model, table.each([&](CodeId id) { return figures_of(model[id]); }));
  show(table, {{"self_time", "Time", 9},
               {"self_time_percent", "%", 3},
               {"self_wait_time", "Waiting", 1},
               {"calls", 8},
               {"self_time_per_call", "Time/call", 2},
               {"mpi_bytes_sent", "Sent", 7},
               {"mpi_bytes_received", "Received", 6}});
  table.heading = "Function";
  table.label = table.each([&](CodeId id) { return Label{model[id].name}; });
  table.top = 12;
  return table;
}

}  // namespace

Report messages(const Model& model, const Request& /*request*/) {
  Report report{.rows = pair_table(model.mpi)};
  report.sections = {{"Messages", "point to point, between world ranks", report.rows},
                     {"MPI functions", "summed over all ranks", function_table(model)}};
  if (!model.mpi.any) report.notes.emplace_back("The program called no MPI function.");
  report.next_purpose = "collective operations";
  report.next = {"--view", "collectives"};
  return report;
}

}  // namespace eaves::views
