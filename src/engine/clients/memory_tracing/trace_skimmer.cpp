#include "engine/clients/memory_tracing/trace_skimmer.hpp"

#include <array>
#include <utility>

namespace eaves::engine {

namespace {
constexpr std::uint64_t fewest_sets_to_sample = 256;
}

TraceSkimmer::TraceSkimmer(Cells cells, const memory::Level& second_level)
    : cells_(cells), second_(second_level, fewest_sets_to_sample) {}

[[gnu::noinline]] void TraceSkimmer::skim(const Point& point, memory::Line line) {
  const std::array levels{&second_, last_};
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (!levels[i]->models(line)) continue;
    const memory::Cache::Outcome outcome = levels[i]->use(line, point.writes);
    if (outcome.hit || i >= settled_) continue;
    capture::SkimmedTraffic& traffic = cells_.of(point).skimmed;
    const std::int64_t lines = outcome.written_back != memory::no_line ? 2 : 1;
    traffic.fills[i] += levels[i]->weight();
    traffic.bytes[i] += lines * levels[i]->weight() * static_cast<std::int64_t>(memory::line_bytes);
  }
}

[[gnu::noinline]] void TraceSkimmer::skim_any(const Point& point, const std::uint64_t* words) {
  const bool is_repeated = point.form == Point::Form::repeated;
  const std::uint64_t bytes = point.bytes * (is_repeated ? words[1] : 1);
  if (point.form == Point::Form::streaming || bytes >= longest_modelled_repeat) {
    const std::array levels{&second_, last_};
    for (std::size_t i = 0; i < settled_; ++i)
      if (!is_repeated || 2 * bytes >= levels[i]->bytes())
        cells_.of(point).skimmed.bytes[i] += static_cast<std::int64_t>(bytes);
  } else if (is_repeated) {
    for (std::uint64_t offset = 0; offset < bytes; offset += memory::line_bytes)
      skim(point, (words[0] + offset) / memory::line_bytes);
  } else if (point.form != Point::Form::masked || active_lanes(point, words[1]) != 0) {
    for_each_address(point, words, [&](Address address) {
      const memory::Line line = address / memory::line_bytes;
      if (second_.models(line) || last_->models(line)) skim(point, line);
    });
  }
}

void TraceSkimmer::follow(TraceWords trace, memory::Cache& last, bool has_last_settled) {
  last_ = &last;
  settled_ = second_.is_refilled() ? 1 : 0;
  if (has_last_settled) settled_ = 2;
  const bool takes_all = second_.weight() == 1 || last.weight() == 1;
  for_each_record(trace, [&](const TracedBlock& traced_block, const std::uint64_t* words) {
    ++cells_.of(traced_block).skimmed[settled_];
    if (!traced_block.is_plain) [[unlikely]] {
      for (const Point& point : traced_block.points)
        skim_any(point, std::exchange(words, words + point.words));
      return;
    }
    const std::size_t points = traced_block.words - trace_buffer::head_words;
    for (std::size_t i = 0; i < points; ++i) {
      const memory::Line line = words[i] / memory::line_bytes;
      if (memory::Cache::is_in_sample(line) || takes_all) [[unlikely]]
        skim(traced_block.points[i], line);
    }
  });
}

}  // namespace eaves::engine
