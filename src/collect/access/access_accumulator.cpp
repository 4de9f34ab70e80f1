#include "collect/access/access_accumulator.hpp"

#include <algorithm>

#include "base/ratio.hpp"
#include "profile/ownership.hpp"
#include "x86/access.hpp"

namespace eaves::collect {
namespace {

using profile::Access;
using profile::NodeId;

// A node that was nearly always traced has too few time samples to scale further.
constexpr double largest_time_scale = 10;
// An access in a system library is kept only if it has this share of all accesses.
constexpr std::int64_t rarest_foreign_access = 2000;
constexpr std::size_t most_accesses = 20'000;

template <std::size_t size>
void add(std::array<std::int64_t, size>& sums, const std::array<std::int64_t, size>& parts) {
  std::ranges::transform(sums, parts, sums.begin(), std::plus{});
}

void add(memory::Traffic& sum, const memory::Traffic& part) {
  sum.misses += part.misses;
  sum.lines_fetched += part.lines_fetched;
  sum.bytes_used += part.bytes_used;
  for (std::size_t level = 0; level < sum.beyond.size(); ++level) {
    sum.beyond[level].warming += part.beyond[level].warming;
    sum.beyond[level].settled += part.beyond[level].settled;
  }
}

// Compilers move any vector with the shortest instruction, so the arithmetic around it knows best.
std::uint32_t element_bytes_around(const Body& body, StepId step, std::uint32_t otherwise) {
  if (body.steps[step].work->kind.operation != isa::Operation::move) return otherwise;
  for (const Step& other :
       body.steps_of(body.blocks[body.block_holding(body.steps[step].address)])) {
    const isa::Class& kind = other.work->kind;
    if (!isa::is_flop(kind.operation, isa::FlopRule::standard)) continue;
    if (kind.precision == isa::Precision::dual) return sizeof(double);
    if (kind.precision == isa::Precision::single) return sizeof(float);
  }
  return otherwise;
}

}  // namespace

void AccessAccumulator::open_image(const capture::Capture& capture, Frames& frames) {
  frames_ = &frames;
  variables_.emplace(capture, frames, catalog_, profile_);
  levels_ = memory::parse_geometry(capture.caches).size();
  profile_.tracing = {.caches = capture.caches, .exact = capture.traced_all};
  if (capture.traced_all) profile_.run.timed = false;
}

void AccessAccumulator::add_thread(const capture::MemoryTrace& traced,
                                   std::vector<capture::Time>& times) {
  samples_.clear();
  add_traced_blocks(traced);
  add_points(traced);
  operands_.end_thread();
  add_stalls(traced);
  add_loops(traced);
  for (const auto& [node, sample] : samples_) add_traffic(node, sample);
  scale_times(times);
}

std::optional<AccessAccumulator::Place> AccessAccumulator::place_of(capture::ContextId context,
                                                                    Address instruction) {
  const Frame& frame = frames_->of(context);
  const StepId step = frame.body->step_holding(frames_->in_file(context, instruction));
  if (!step) return {};
  return Place{*frame.body, frame, step};
}

NodeId AccessAccumulator::node_at(const Place& place) {
  return frames_->node_of(place.frame, place.body.steps[place.step].slot);
}

NodeId AccessAccumulator::loop_above(NodeId node) const {
  while (node && !profile_.nodes[node].loop) node = profile_.nodes[node].parent;
  return node;
}

NodeSample& AccessAccumulator::sample_of(NodeId node) {
  NodeSample& sample = samples_[node];
  sample.all = accumulator_.tally(node).instructions;
  return sample;
}

double AccessAccumulator::scale_of(NodeId node) {
  const std::int64_t traced = samples_[node].traced();
  if (profile_.tracing.exact || traced == 0) return 1;
  return std::max(ratio(accumulator_.tally(node).instructions, traced), 1.0);
}

void AccessAccumulator::add_traced_blocks(const capture::MemoryTrace& traced) {
  for (const auto& traced_block : traced.traced_blocks) {
    std::optional<Place> place = place_of(traced_block.record.context, traced_block.record.address);
    for (std::uint32_t i = 0;
         place && i < traced_block.record.number && place->step.index < place->body.steps.size();
         ++i, ++place->step.index) {
      NodeSample& sample = sample_of(node_at(*place));
      add(sample.instructions, traced_block.executions);
      add(sample.skimmed_instructions, traced_block.skimmed);
      sample.modelled += traced_block.modelled;
      sample.searched += traced_block.searched;
    }
  }
}

void AccessAccumulator::add_points(const capture::MemoryTrace& traced) {
  // The copies that unrolling and peeling make of a call are one call here.
  std::map<std::tuple<NodeId, Site, const Body*>, std::vector<Operand>> by_call;
  for (const auto& point : traced.points) {
    const std::optional<Place> place = place_of(point.record.context, point.record.address);
    if (!place) continue;
    NodeSample& sample = sample_of(node_at(*place));
    add(sample.traffic, point.traffic);
    add(sample.skimmed_bytes, point.skimmed.bytes);
    if (auto operand = operand_of(*place, point)) {
      operands_.add(point.record.context, place->body, place->body.steps[place->step],
                    point.record.number, point.strides);
      NodeId caller = place->frame.caller;
      while (caller && profile_.nodes[caller].loop) caller = profile_.nodes[caller].parent;
      by_call[{caller, place->frame.site, &place->body}].push_back(*operand);
    }
  }
  for (const auto& [call, operands] : by_call) {
    for (const Access& row : source_accesses(operands)) {
      const auto [known, is_new] = accesses_.try_emplace(row.key(), row);
      if (!is_new) known->second += row;
    }
  }
}

// Accesses get no rows inside an MPI call, or in a part of the run that is left out.
bool AccessAccumulator::has_rows(const Place& place) {
  return !place.frame.leaf && frames_->is_kept(node_at(place));
}

std::optional<Operand> AccessAccumulator::operand_of(
    const Place& place, const capture::MemoryTrace::Entry<capture::PointCell>& point) {
  const Step& step = place.body.steps[place.step];
  const NodeId node = node_at(place);
  const NodeId loop = loop_above(node);
  const memory::Strides::Summary strides = point.strides.summary();
  if (!loop || !has_rows(place) ||
      point.address_samples.front().kind == capture::AddressSample::Kind::none)
    return {};
  if (strides.steps() == 0 && step.work->kind.operation != isa::Operation::gather) {
    return {};
  }
  // The jump of a PLT stub is no access of the programmer's.
  const auto instruction = x86::decode(place.body.bytes_of(step), step.address);
  if (!instruction || step.slot == caller_slot) return {};
  const auto accesses =
      x86::accesses_of(*instruction, instruction->operands(), x86::value_probe_of(*instruction));
  if (point.record.number >= accesses.size()) return {};

  const x86::Access& access = accesses[point.record.number];
  std::uint32_t depth = 0;
  for (NodeId above = loop; above; above = loop_above(profile_.nodes[above].parent)) ++depth;
  const profile::LoopId site = profile_.nodes[loop].loop;
  const Site source = place.body.site_near(step);
  using enum Access::Direction;
  return Operand{.node = node,
                 .site = site,
                 .site_location = profile_.loops[site].location,
                 .depth = depth,
                 .function = profile_.nodes[node].function,
                 .location = user_lines_.of(node, source.location),
                 .column = source.column,
                 .direction = !access.writes ? read : (access.reads ? both : write),
                 .is_gather = access.form == x86::Access::Form::gather,
                 .bytes = access.bytes,
                 .element_bytes = access.is_vector() ? element_bytes_around(place.body, place.step,
                                                                            access.element_bytes)
                                                     : access.bytes,
                 .variable = variables_->variable_of(point.address_samples),
                 .executions = scaled(point.strides.executions(), scale_of(node)),
                 .anchor = point.strides.anchor(),
                 .strides = strides};
}

void AccessAccumulator::add_stalls(const capture::MemoryTrace& traced) {
  const auto location_of = [&](const Place& place) {
    return user_lines_.of(node_at(place),
                          place.body.site_near(place.body.steps[place.step]).location);
  };
  for (const auto& [node, sample] : samples_) stalls_.add_sample(node, sample);
  for (const auto& block : traced.traced_blocks) {
    if (block.branches == 0) continue;
    std::optional<Place> place = place_of(block.record.context, block.record.address);
    if (!place || (place->step.index += block.record.number - 1) >= place->body.steps.size())
      continue;
    stalls_.add_branch(node_at(*place), sample_of(node_at(*place)), block,
                       [&] { return profile::StallSource{.location = location_of(*place)}; });
  }
  for (const auto& point : traced.points) {
    const capture::PointStalls& seen = point.stalls;
    if (seen.last_line == 0 && seen.fault_samples + seen.false_transfers + seen.true_transfers == 0)
      continue;
    const std::optional<Place> place = place_of(point.record.context, point.record.address);
    if (!place) continue;
    stalls_.add_point(node_at(*place), sample_of(node_at(*place)), point, levels_, [&] {
      return profile::StallSource{.location = location_of(*place),
                                  .variable = variables_->variable_of(point.address_samples)};
    });
  }
}

void AccessAccumulator::add_kernel_times(Frames& frames, const std::vector<capture::Time>& times) {
  frames_ = &frames;
  for (const capture::Time& time : times) {
    if (time.kernel.call_ns + time.kernel.fault_ns == 0) continue;
    if (const std::optional<Place> place = place_of(time.context, time.instruction))
      stalls_.add_kernel_time(node_at(*place), time.kernel);
  }
}

// The engine found its loops before the code ran, so one of them may be missing from the control
// flow that did run.
void AccessAccumulator::add_loops(const capture::MemoryTrace& traced) {
  for (const auto& cell : traced.loops) {
    const std::optional<Place> place = place_of(cell.record.context, cell.record.address);
    const NodeId loop = place && has_rows(*place) ? loop_above(node_at(*place)) : NodeId{};
    if (!loop) continue;
    footprints_[loop] |= cell.footprint;

    const Address header = place->body.steps[place->step].address;
    const BlockId block = place->body.block_at(header);
    if (!block || !place->body.blocks[block].is_header) continue;
    memory::Trips trips = cell.trips;
    if (profile_.tracing.exact) trips.finish();
    spans_[profile_.nodes[loop].loop].add_trips(static_cast<std::int64_t>(trips.fewest),
                                                static_cast<std::int64_t>(trips.most));
  }
}

void AccessAccumulator::add_traffic(NodeId node, const NodeSample& sample) {
  const std::int64_t all = sample.all;
  const memory::Traffic& seen = sample.traffic;
  const auto add_estimate = [&](profile::Estimate& estimate, std::int64_t value,
                                std::int64_t traced) {
    if (const auto scale = sample.scale_from(profile_.tracing.exact ? all : traced))
      estimate += {scaled(value, *scale), all};
  };

  profile::CacheTraffic& traffic = traffic_[node];
  traffic.lines_fetched += seen.lines_fetched;
  traffic.bytes_used += seen.bytes_used;
  add_estimate(traffic.l1_misses, seen.misses, sample.traced());
  // If nearly every access was traced, the cache model held no guesses.
  const bool is_whole = sample.traced() >= all - all / 10;
  for (std::size_t level = 0; level < levels_; ++level) {
    const auto& [warming, settled] = seen.beyond[level];
    const std::size_t beyond = level + 1 == levels_ ? traffic.bytes.size() - 1 : level;
    if (level != 0 && !is_whole && sample.prefers_skimmed(level))
      add_estimate(traffic.bytes[beyond], sample.skimmed_bytes[level - 1], sample.skimmed(level));
    else
      add_estimate(traffic.bytes[beyond], is_whole ? warming + settled : settled,
                   sample.traced(is_whole ? 0 : level + 1));
  }
}

void AccessAccumulator::scale_times(std::vector<capture::Time>& times) {
  for (capture::Time& time : times) {
    const std::optional<Place> place = place_of(time.context, time.instruction);
    if (!place) continue;
    const NodeSample& sample = sample_of(node_at(*place));
    const double untraced = 1 - ratio(sample.traced() + sample.skimmed(), sample.all);
    for (std::int64_t* ns : {&time.cpu_ns, &time.probes.probe_ns, &time.probes.lookup_ns,
                             &time.kernel.call_ns, &time.kernel.fault_ns, &time.kernel.refault_ns})
      *ns = scaled(*ns, 1 / std::max(untraced, 1 / largest_time_scale));
  }
}

// A loop's footprint takes in all that lies beneath it, on all threads of one process.
void AccessAccumulator::close_image() {
  std::map<profile::LoopId, memory::Footprint> loops;
  while (!footprints_.empty()) {
    const auto innermost = footprints_.extract(std::prev(footprints_.end()));
    const profile::Node& node = profile_.nodes[innermost.key()];
    loops[node.loop] |= innermost.mapped();
    if (const NodeId outer = loop_above(node.parent)) footprints_[outer] |= innermost.mapped();
  }
  for (const auto& [loop, footprint] : loops) {
    std::int64_t& bytes = spans_[loop].footprint_bytes;
    bytes = std::max(bytes, footprint.bytes());
  }
  variables_.reset();
}

void AccessAccumulator::finish() {
  std::int64_t total = 0;
  for (const auto& [key, row] : accesses_) total += row.count;
  std::vector<Access>& rows = profile_.accesses;
  for (auto& [key, row] : accesses_) {
    if (row.count >= total / rarest_foreign_access ||
        profile::is_users(profile_, row.function, row.location)) {
      rows.push_back(std::move(row));
    }
  }
  std::ranges::stable_sort(rows, std::greater{}, &Access::count);
  rows.resize(std::min(rows.size(), most_accesses));

  stalls_.finish(profile_);
  for (const auto& [node, traffic] : traffic_) profile_.cache_traffic.push_back({node, traffic});
  for (auto& [loop, span] : spans_) {
    span.loop = loop;
    profile_.spans.push_back(span);
  }
}

}  // namespace eaves::collect
