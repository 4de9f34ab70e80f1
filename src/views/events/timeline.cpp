#include <fmt/core.h>

#include <algorithm>

#include "profile/names.hpp"
#include "views/events/intervals.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {
namespace {

using trace::LaneInterval;

constexpr std::int64_t timeline_cells = 56;
constexpr std::size_t lanes_shown = 32;

struct Glyph {
  const char* text;
  const char* meaning;
};
constexpr std::array<Glyph, 5> glyphs{{{"█", "computing"},
                                       {"▒", "in MPI or OpenMP"},
                                       {"░", "waiting for another"},
                                       {"·", "blocked"},
                                       {"_", ""}}};

std::size_t glyph_of(const Model& model, const LaneInterval& interval) {
  if (state_of(model, interval) == "waiting") return 2;
  if (model.events->trace.places[interval.place].is_runtime()) return 1;
  return interval.state == LaneInterval::State::blocked ? 3 : 0;
}

// What a cell cannot show is carried over to the next, so that each glyph gets its share of a row.
std::string row_of_glyphs(const Model& model, trace::LaneId lane) {
  const std::int64_t cell_ns = model.events->trace.end / timeline_cells + 1;
  std::vector<std::array<std::int64_t, glyphs.size()>> cells(timeline_cells, {0, 0, 0, 0, cell_ns});
  for (const LaneInterval& interval : model.events->analysis.timeline.lanes[lane]) {
    const std::size_t glyph = glyph_of(model, interval);
    for (std::int64_t i = std::max<std::int64_t>(interval.begin / cell_ns, 0);
         i < timeline_cells && i * cell_ns < interval.end; ++i) {
      const std::int64_t ns =
          std::min(interval.end, (i + 1) * cell_ns) - std::max(interval.begin, i * cell_ns);
      cells[i][glyph] += ns;
      cells[i].back() -= ns;
    }
  }
  std::string row;
  std::array<std::int64_t, glyphs.size()> owed{};
  for (const auto& cell : cells) {
    std::size_t best = std::ranges::max_element(cell) - cell.begin();
    for (std::size_t i = 0; i < owed.size(); ++i) owed[i] += cell[i];
    for (std::size_t i = 0; i < owed.size(); ++i)
      if (cell[i] > 0 && owed[i] > owed[best]) best = i;
    owed[best] -= cell_ns;
    row += glyphs[best].text;
  }
  return row;
}

Section glyph_section(const Model& model, std::size_t most_lanes) {
  const trace::Trace& trace = model.events->trace;
  Facts facts;
  const std::size_t shown = std::min(trace.lanes.size(), most_lanes);
  for (std::size_t i = 0; i < shown; ++i) {
    const trace::LaneId lane{static_cast<std::uint32_t>(i * trace.lanes.size() / shown)};
    facts.push_back({lane_name(model, lane), row_of_glyphs(model, lane)});
  }
  std::vector<std::string> key;
  for (const auto& [text, meaning] : std::span(glyphs).first(glyphs.size() - 1))
    key.push_back(fmt::format("{} {}", text, meaning));
  facts.push_back({"", join(key, ", ")});
  std::string subtitle = fmt::format("{} from left to right", time_text(trace.end));
  if (shown < trace.lanes.size())
    subtitle +=
        fmt::format("; {} of {} threads, and --top N shows more", shown, trace.lanes.size());
  return {"Timeline", subtitle, std::move(facts)};
}

struct TimelineRow {
  trace::LaneId lane;
  const LaneInterval* interval;
};

Table interval_table(const Model& model) {
  using Row = TimelineRow;
  std::vector<Row> rows;
  if (model.events) {
    const auto& lanes = model.events->analysis.timeline.lanes;
    for (const trace::LaneId lane : lanes.ids())
      for (const LaneInterval& interval : lanes[lane]) rows.push_back({lane, &interval});
  }
  const auto lane = [&](trace::LaneId id) -> auto& { return model.events->trace.lanes[id]; };
  const auto if_waiting = [](auto get) {
    return [get](Row row) {
      return row.interval->state == LaneInterval::State::waiting ? Cell(get(*row.interval))
                                                                 : Cell();
    };
  };
  TableOf<Row> table(std::move(rows));
  table.add("rank", Unit::none, [=](Row row) { return std::int64_t{lane(row.lane).rank->number}; });
  table.add("thread", Unit::none,
            [=](Row row) { return std::int64_t{lane(row.lane).header->thread}; });
  table.add("begin", Unit::seconds, [](Row row) { return seconds(row.interval->begin); });
  table.add("end", Unit::seconds, [](Row row) { return seconds(row.interval->end); });
  table.add("name", Unit::none, [&](Row row) { return interval_name(model, *row.interval); });
  table.add("group", Unit::none, [&](Row row) {
    return group_name(model.events->trace.places[row.interval->place].group);
  });
  table.add("state", Unit::none,
            [&](Row row) { return std::string(state_of(model, *row.interval)); });
  table.add("pattern", Unit::none,
            if_waiting([](const LaneInterval& wait) { return pattern_name(wait.pattern); }));
  table.add("cause_rank", Unit::none, if_waiting([=](const LaneInterval& wait) {
              return wait.cause.lane ? Cell(std::int64_t{lane(wait.cause.lane).rank->number})
                                     : Cell();
            }));
  table.add("cause", Unit::none, if_waiting([&](const LaneInterval& wait) {
              const CodeId function{wait.cause.function};
              return function ? Cell(model[function].name) : Cell();
            }));
  table.add("estimated", Unit::none,
            [=](Row row) { return row.interval->is_coarse || lane(row.lane).is_thinned(); });
  return table;
}

}  // namespace

std::string interval_name(const Model& model, const LaneInterval& interval) {
  if (interval.state == LaneInterval::State::waiting && interval.pattern == trace::Pattern::serial)
    return std::string(profile::openmp_waiting_row);
  return model[CodeId{model.events->trace.places[interval.place].function}].name;
}

std::string_view state_of(const Model& model, const LaneInterval& interval) {
  const CodeId function{model.events->trace.places[interval.place].function};
  return model[function].is_waiting() ? state_names.back()
                                      : state_names[static_cast<std::size_t>(interval.state)];
}

Report timeline(const Model& model, const Request& request) {
  Report report{.rows = interval_table(model), .notes = event_notes(model)};
  if (model.events) report.sections = {glyph_section(model, request.top.value_or(lanes_shown))};
  report.next_purpose = "the same to zoom into";
  report.next = {"--view", "timeline", "--open"};
  return report;
}

}  // namespace eaves::views
