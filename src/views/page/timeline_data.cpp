#include "views/page/timeline_data.hpp"

#include <map>

#include "views/events/intervals.hpp"
#include "views/page/table_tools.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

using trace::LaneInterval;

Cell table_cell(Table table) { return std::make_shared<const Table>(std::move(table)); }

// What the page colours by, and adds up in the profile of a span.
struct TimelineLabel {
  std::string name;
  std::string category;
};

struct PackedInterval {
  const LaneInterval* interval;
  std::int64_t gap;  // since the lane's previous one
  std::int64_t label;
};

std::string category_of(const Model& model, const LaneInterval& interval) {
  const trace::Place& place = model.events->trace.places[interval.place];
  if (state_of(model, interval) == "waiting") return "Waiting";
  const bool is_blocked = interval.state == LaneInterval::State::blocked && !place.is_runtime();
  return is_blocked ? "Blocked" : group_name(place.group);
}

// The intervals of all lanes follow one another, and a wait names its own by its row.
void add_intervals(Fields& fields, const Model& model) {
  const Events& events = *model.events;
  std::map<std::tuple<std::uint32_t, LaneInterval::State, bool>, std::int64_t> label_ids;
  std::vector<TimelineLabel> labels;
  std::vector<PackedInterval> packed;
  std::vector<std::pair<std::int64_t, const LaneInterval*>> waits;
  for (const std::vector<LaneInterval>& lane : events.analysis.timeline.lanes) {
    std::int64_t end = 0;
    for (const LaneInterval& interval : lane) {
      const auto [known, is_new] =
          label_ids.try_emplace({events.trace.places[interval.place].function, interval.state,
                                 interval.pattern == trace::Pattern::serial},
                                std::ssize(labels));
      if (is_new) labels.push_back({interval_name(model, interval), category_of(model, interval)});
      if (interval.state == LaneInterval::State::waiting)
        waits.emplace_back(std::ssize(packed), &interval);
      packed.push_back(
          {&interval, interval.begin - std::exchange(end, interval.end), known->second});
    }
  }

  TableOf<TimelineLabel> label_table(std::move(labels));
  label_table.add("name", Unit::none, &TimelineLabel::name);
  label_table.add("category", Unit::none, &TimelineLabel::category);
  TableOf<PackedInterval> intervals(std::move(packed));
  intervals.add("gap", Unit::none, &PackedInterval::gap);
  intervals.add("length", Unit::none,
                [](const PackedInterval& row) { return row.interval->end - row.interval->begin; });
  intervals.add("label", Unit::none, &PackedInterval::label);

  using Row = decltype(waits)::value_type;
  TableOf<Row> wait_table(std::move(waits));
  wait_table.add("interval", Unit::none, &Row::first);
  wait_table.add("pattern", Unit::none, [](Row row) { return pattern_name(row.second->pattern); });
  wait_table.add("cause", Unit::none, [&](Row row) {
    const CodeId function{row.second->cause.function};
    return function ? Cell(model[function].name) : Cell();
  });
  wait_table.add("lane", Unit::none, [](Row row) {
    const trace::LaneId lane = row.second->origin.lane;
    return lane ? Cell(std::int64_t{lane.index}) : Cell();
  });
  // The span in which that lane fell behind is given by how long before the wait's end it lies.
  wait_table.add("from", Unit::none,
                 [](Row row) { return row.second->end - row.second->origin.begin; });
  wait_table.add("to", Unit::none,
                 [](Row row) { return row.second->end - row.second->origin.end; });
  fields.insert(fields.end(), {{"labels", table_cell(label_table)},
                               {"intervals", table_cell(intervals)},
                               {"waits", table_cell(wait_table)}});
}

Table lane_table(const Model& model) {
  const Events& events = *model.events;
  std::vector<trace::LaneId> ids;
  for (const trace::LaneId id : events.trace.lanes.ids()) ids.push_back(id);
  TableOf<trace::LaneId> table(std::move(ids));
  table.add("name", Unit::none, [&](trace::LaneId id) { return lane_name(model, id); });
  table.add("intervals", Unit::none, [&](trace::LaneId id) {
    return std::int64_t{std::ssize(events.analysis.timeline.lanes[id])};
  });
  table.add("is_counted", Unit::none, [&](trace::LaneId id) {
    return model.run.world_size == 1 || events.trace.lanes[id].rank->main_lane == id;
  });
  return table;
}

Table message_table(const Events& events) {
  using trace::Message;
  TableOf<Message> table(events.analysis.timeline.messages);
  table.add("sender", Unit::none,
            [](const Message& row) { return std::int64_t{row.sender.index}; });
  table.add("receiver", Unit::none,
            [](const Message& row) { return std::int64_t{row.receiver.index}; });
  table.add("sent", Unit::none, &Message::sent);
  table.add("length", Unit::none, [](const Message& row) { return row.received - row.sent; });
  return table;
}

Table figure_table(const Model& model) {
  struct Figure {
    std::string name;
    double value;
    bool is_time;
  };
  constexpr std::size_t most_causes = 12;
  std::vector<Figure> figures;
  const Table rows = efficiency(model, {}).rows;
  for (const Column& column : rows.columns) {
    const std::optional<double> value = rows.size != 0 ? number_in(column.cell(0)) : std::nullopt;
    if (value && column.unit == Unit::number && !column.title.empty())
      figures.push_back({column.title, 100 * *value, false});
  }
  const std::vector<CauseSum> causes = causes_of(model);
  for (const CauseSum& cause : std::span(causes).first(std::min(causes.size(), most_causes))) {
    const std::string function = cause.function ? model[cause.function].name : "cause unknown";
    figures.push_back(
        {function + (cause.is_in_runtime ? " in a call, " : ", ") + pattern_name(cause.pattern),
         cause.ns / 1e9, true});
  }
  TableOf<Figure> table(std::move(figures));
  table.add("name", Unit::none, &Figure::name);
  table.add("value", Unit::none, &Figure::value);
  table.add("is_wait", Unit::none, &Figure::is_time);
  return table;
}

}  // namespace

Table page_timeline(const Model& model) {
  std::vector<std::string> notes = event_notes(model);
  if (!model.events) return record({{"notes", notes}});
  const Events& events = *model.events;
  const auto is_coarse = [](const auto& lane) {
    return std::ranges::any_of(lane, &LaneInterval::is_coarse);
  };
  if (std::ranges::any_of(events.analysis.timeline.lanes, is_coarse)) {
    notes.emplace_back(
        "Short intervals are joined here. Fewer --ranks show more of each, and `eaves export --to "
        "perfetto` has all.");
  }
  if (const std::uint64_t stride = events.analysis.timeline.message_stride; stride != 1)
    notes.push_back("One message in " + std::to_string(stride) + " is drawn.");
  Fields fields{{"notes", notes},
                {"end", events.trace.end},
                {"counted", std::string(model.run.world_size == 1 ? "Threads" : "Ranks")},
                {"lanes", table_cell(lane_table(model))},
                {"messages", table_cell(message_table(events))},
                {"figures", table_cell(figure_table(model))}};
  add_intervals(fields, model);
  return record(fields);
}

}  // namespace eaves::views
