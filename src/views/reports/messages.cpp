#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "views/events/events.hpp"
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

// Adds the sizes and durations of the messages that the events have. `times` may give null.
void add_time_columns(Table& table, const PerRow<const trace::MessageTimes*>& times) {
  using Times = trace::MessageTimes;
  const auto add = [&](const char* key, Unit unit, auto get) -> Column& {
    return column_adder(table, times)(key, unit, [get](const Times* row) {
      return row != nullptr ? Cell(std::invoke(get, *row)) : Cell();
    });
  };
  add("min_bytes", Unit::bytes, &Times::least_bytes);
  add("max_bytes", Unit::bytes, &Times::most_bytes).shown("Largest", 2);
  add("min_duration", Unit::seconds, [](const Times& row) { return seconds(row.least_time); });
  add("mean_duration", Unit::seconds, [](const Times& row) {
    return seconds(row.time) / static_cast<double>(row.messages);
  }).shown("Mean time", 6);
  add("max_duration", Unit::seconds, [](const Times& row) {
    return seconds(row.most_time);
  }).shown("Longest", 4);
}

Section size_section(const Model& model) {
  std::vector<const trace::MessageTimes*> sizes;
  if (!model.events) return {};
  for (const trace::MessageTimes& size : model.events->analysis.sizes)
    if (size.messages != 0) sizes.push_back(&size);
  TableOf<const trace::MessageTimes*> table(std::move(sizes));
  table.add("messages", Unit::count, &trace::MessageTimes::messages).shown("Messages", 8);
  add_time_columns(table, table.each(std::identity{}));
  show(table, {{"messages", 9},
               {"min_duration", "Shortest", 6},
               {"mean_duration", 8},
               {"max_duration", 7}});
  table.heading = "Size";
  table.label = table.each([](const trace::MessageTimes* row) {
    const bool is_one = row->least_bytes == row->most_bytes;
    return Label{bytes_text(row->least_bytes) +
                 (is_one ? "" : " to " + bytes_text(row->most_bytes))};
  });
  const std::string sample = model.events->trace.is_thinned() ? "; of a sample" : "";
  return {"Sizes", "times from the start of the send to the end of the receive" + sample, table};
}

Table pair_table(const Model& model) {
  const MpiActivity& traffic = model.mpi;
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
  add_time_columns(table, table.each([&model](const RankPair& row) -> const trace::MessageTimes* {
    if (!model.events) return nullptr;
    const auto& all = model.events->analysis.messages;
    const auto found = all.find(trace::Analysis::pair_of(row.flow.sender, row.flow.receiver));
    return found != all.end() ? &found->second : nullptr;
  }));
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
  Report report{.rows = pair_table(model)};
  report.sections = {{"Messages", "point to point, between world ranks", report.rows},
                     size_section(model),
                     {"MPI functions", "summed over all ranks", function_table(model)}};
  if (!model.mpi.any) report.notes.emplace_back("The program called no MPI function.");
  report.next_purpose = "collective operations";
  report.next = {"--view", "collectives"};
  return report;
}

}  // namespace eaves::views
