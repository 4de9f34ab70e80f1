#include "collect/dependences/dependence_accumulator.hpp"

#include <algorithm>

#include "profile/ownership.hpp"

namespace eaves::collect {
namespace {

using dependence::Doubt;

// A library's loop is analysed if it has this share of the instructions of the loop watched most.
constexpr std::int64_t rarest_foreign_loop = 300;
// Calls are followed up to this many instructions for one loop, and up to the second for all.
constexpr std::size_t most_followed_for_loop = 3000;
constexpr std::size_t most_followed_in_all = 100'000;
constexpr std::size_t most_dependences_of_loop = 256;

profile::LoopId id_of(const WatchedLoop& loop) {
  return loop.header.frame->body->slots[loop.slot].loop;
}

bool is_watched_enough(const WatchedLoop& loop, std::int64_t unrolling) {
  const capture::LoopWatch& watch = loop.watch;
  if (watch.window < 2) return false;
  if (watch.window * unrolling >= capture::enough_iterations) return true;
  const bool is_short =
      watch.whole_entries != 0 || watch.window * loop.entries >= loop.iterations - loop.entries;
  return is_short && (watch.iterations >= capture::enough_iterations ||
                      2 * watch.iterations >= loop.iterations);
}

// Code that was inlined into the loop counts at the line of its call.
std::uint32_t last_line_of(const WatchedLoop& loop, const BuiltLoop& built) {
  const Body& body = *loop.header.frame->body;
  const profile::Location first = body.slots[loop.slot].site.location;
  std::uint32_t last = first.line;
  for (const FrameStep& at : built.steps) {
    if (at.frame != loop.header.frame) continue;
    profile::Location location = at.get().site.location;
    for (SlotId slot = at.get().slot; slot && slot != loop.slot; slot = body.slots[slot].parent) {
      if (body.slots[slot].kind == profile::Node::Kind::inlined)
        location = body.slots[slot].site.location;
    }
    if (location.file == first.file) last = std::max(last, location.line);
  }
  return last;
}

bool stores_beyond_frame(const dependence::Instruction& instruction) {
  return std::ranges::count(instruction.effects, isa::Effect::Kind::store, &isa::Effect::kind) !=
             0 &&
         std::ranges::none_of(instruction.effects, &isa::Effect::is_in_frame);
}

}  // namespace

void DependenceAccumulator::open_image(const capture::Capture& capture, Frames& frames) {
  frames_ = &frames;
  image_.emplace(capture, frames, catalog_);
  variables_.emplace(capture, frames, catalog_, profile_);
}

// The loops that were watched most come first.
std::vector<const WatchedLoop*> DependenceAccumulator::loops_to_analyse() {
  std::vector<const WatchedLoop*> loops;
  std::map<profile::LoopId, std::int64_t> instructions;
  std::int64_t most = 0;
  for (const auto& [header, loop] : image_->loops) {
    if (!loop.slot || loop.iterations == 0) continue;
    loops.push_back(&loop);
    most = std::max(most, instructions[id_of(loop)] += loop.watch.instructions);
  }
  std::erase_if(loops, [&](const WatchedLoop* loop) {
    const profile::Loop& row = profile_.loops[id_of(*loop)];
    const profile::NodeId node = frames_->node_of(*loop->header.frame, loop->slot);
    return instructions[id_of(*loop)] <= most / rarest_foreign_loop &&
           !profile::is_users(profile_, row.function, user_lines_.of(node, row.location));
  });
  std::ranges::sort(loops, std::greater{}, [&](const WatchedLoop* loop) {
    return std::tuple(loop->watch.instructions, frames_->node_of(*loop->header.frame, loop->slot));
  });
  return loops;
}

void DependenceAccumulator::close_image() {
  image_->finish();
  const auto note_watched = [&](FrameStep at) {
    watched_statements_.emplace(at.frame->body, at.get().slot, at.get().site);
  };
  std::ranges::for_each(image_->watched_stores, note_watched);
  for (const auto& [frame, block] : image_->traced_blocks) {
    const FrameStep last{frame, frame->body->blocks[block].last};
    if (last.get().flow == x86::Flow::call) note_watched(last);
  }
  LoopBuilder builder(*image_, *variables_, catalog_);
  for (const WatchedLoop* loop : loops_to_analyse()) analyse(*loop, builder);
  watched_statements_.clear();
  variables_.reset();
  image_.reset();
}

Doubt DependenceAccumulator::doubt_about(const WatchedLoop& loop, const BuiltLoop& built,
                                         std::int64_t unrolling) const {
  const capture::LoopWatch& watch = loop.watch;
  if (!is_watched_enough(loop, unrolling))
    return watch.outgrew_shadow ? Doubt::shadow_full : Doubt::few_iterations;
  if (watch.was_interrupted) return Doubt::interrupted;
  if (built.makes_system_calls) return Doubt::system_calls;
  if (built.has_unknown_registers) return Doubt::registers;
  const std::int64_t trips = loop.iterations / std::max<std::int64_t>(loop.entries, 1);
  if (trips > watch.window && dependence::may_meet_unseen(built.code, watch.window, trips))
    return watch.outgrew_shadow ? Doubt::shadow_full : Doubt::distant_accesses;
  if (profile_.tracing.exact) return Doubt::none;
  for (const dependence::InstructionId id : built.code.instructions.ids()) {
    const FrameStep at = built.steps[id];
    if (at.frame == loop.header.frame &&
        (at.get().flow == x86::Flow::call || stores_beyond_frame(built.code.instructions[id])) &&
        !watched_statements_.contains({at.frame->body, at.get().slot, at.get().site}))
      return Doubt::unwatched_path;
  }
  return Doubt::none;
}

void DependenceAccumulator::analyse(const WatchedLoop& loop, LoopBuilder& builder) {
  BuiltLoop built = builder.build(
      loop, analysed_instructions_ < most_followed_in_all ? most_followed_for_loop : 0);
  analysed_instructions_ += built.code.instructions.size();
  built.code.is_well_watched =
      loop.watch.window > 2 || (profile_.tracing.exact && !loop.watch.outgrew_shadow);
  dependence::Analysis analysis = dependence::analyse(built.code);
  for (const dependence::Finding& finding : analysis.findings)
    add_finding(id_of(loop), built, finding);

  const dependence::VectorUse& use = analysis.vector_use;
  if (!watches_.contains(id_of(loop)) && use.instructions != 0 && use.lanes <= use.instructions)
    analysis.obstacles.skips_vectors =
        builder.facts_of(*loop.header.frame->body).has_unused_vector_version(loop.slot);
  const Doubt doubt = doubt_about(loop, built, analysis.unrolling);
  const profile::LoopWatch watch{
      .loop = id_of(loop),
      .last_line = last_line_of(loop, built),
      .unrolling = analysis.unrolling,
      .iterations = std::min(loop.watch.iterations, loop.iterations) * analysis.unrolling,
      .window = loop.watch.window * analysis.unrolling,
      .covered_iterations = doubt == Doubt::none ? loop.iterations : 0,
      .doubt = doubt,
      .outgrew_shadow = loop.watch.outgrew_shadow,
      .obstacles = analysis.obstacles,
      .vector_use = use};
  const auto [known, is_new] = watches_.try_emplace(watch.loop, watch);
  if (!is_new) known->second += watch;
}

// An access in a library stands at the user's call that led to it.
profile::Dependence::End DependenceAccumulator::end_at(FrameStep at) {
  const Step& step = at.get();
  const Body& body = *at.frame->body;
  const profile::NodeId node = frames_->node_of(*at.frame, step.slot);
  profile::Dependence::End end{profile_.nodes[node].function,
                               user_lines_.of(node, body.site_near(step).location), body.module,
                               step.address};
  profile::Location location = end.location;
  for (profile::NodeId above = node; above; above = profile_.nodes[above].parent) {
    const profile::Node& each = profile_.nodes[above];
    if (profile::is_users(profile_, each.function, location)) {
      end.location = location;
      break;
    }
    if (each.kind != profile::Node::Kind::loop) location = each.call_site;
  }
  return end;
}

void DependenceAccumulator::add_finding(profile::LoopId loop, const BuiltLoop& built,
                                        const dependence::Finding& finding) {
  const WatchedConflict* conflict = finding.edge ? built.conflicts[finding.edge] : nullptr;
  if (conflict == nullptr && !(finding.source && finding.sink)) return;
  const FrameStep source = conflict != nullptr ? conflict->source : built.steps[finding.source];
  profile::Dependence row{
      .loop = loop,
      .type = finding.type,
      .role = finding.role,
      .combiner = finding.combiner,
      .is_float = finding.is_float,
      .is_forward = finding.is_forward,
      .is_regular = finding.is_regular,
      .in_register = finding.place != isa::place::none,
      .distance = finding.distance,
      .machine_distance = finding.machine_distance,
      .source = end_at(source),
      .sink = end_at(conflict != nullptr ? conflict->sink : built.steps[finding.sink])};
  if (conflict != nullptr) {
    const dependence::MemoryEdge& edge = built.code.edges[finding.edge];
    row.variable = edge.distance != 0 ? built.variables[edge.variable]
                                      : variables_->variable_of({&conflict->cell.place, 1});
  } else if (const auto point = image_->points.find(source);
             finding.is_forwarded && point != image_->points.end()) {
    row.variable = variables_->variable_of(point->second.address_samples);
  } else {
    const auto name = built.names.find(finding.place);
    row.variable = {profile::Variable::Kind::in_register,
                    name != built.names.end() ? name->second : ""};
  }
  const auto [known, is_new] = dependences_.try_emplace(row.key(), row);
  if (row.distance < known->second.distance) known->second = row;
}

void DependenceAccumulator::finish() {
  for (const auto& [loop, watch] : watches_) profile_.watches.push_back(watch);
  std::map<profile::LoopId, std::vector<profile::Dependence>> by_loop;
  for (auto& [key, row] : dependences_) by_loop[row.loop].push_back(std::move(row));
  for (auto& [loop, rows] : by_loop) {
    std::ranges::stable_sort(rows, {}, &profile::Dependence::binding_order);
    rows.resize(std::min(rows.size(), most_dependences_of_loop));
    std::ranges::move(rows, std::back_inserter(profile_.dependences));
  }
}

}  // namespace eaves::collect
