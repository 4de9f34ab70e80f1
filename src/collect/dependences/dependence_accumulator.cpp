#include "collect/dependences/dependence_accumulator.hpp"

#include <algorithm>

#include "base/ratio.hpp"
#include "profile/ownership.hpp"

namespace eaves::collect {
namespace {

using dependence::Doubt;

// A library's loop is analysed if it has this share of the instructions of the longest loop. That
// is taken to have at least so many, or the start-up code of a short run would count.
constexpr double rarest_foreign_loop = 300;
constexpr double least_longest_loop = 1e8;
// Calls are followed up to this many instructions for one loop, and up to the second for all.
constexpr std::size_t most_followed_for_loop = 3000;
constexpr std::size_t most_followed_in_all = 100'000;
constexpr std::size_t most_dependences_of_loop = 256;

profile::LoopId id_of(const WatchedLoop& loop) {
  return loop.header.frame->body->slots[loop.slot].loop;
}

bool is_watched_enough(const WatchedLoop& loop, std::int64_t unrolling) {
  const capture::LoopWatch& watch = loop.watch;
  if (watch.window < 2 && !(unrolling > 1 && loop.iterations <= loop.entries)) return false;
  if (watch.window * unrolling >= capture::enough_iterations) return true;
  const bool is_short =
      watch.whole_entries != 0 || watch.window * loop.entries >= loop.iterations - loop.entries;
  return is_short && (watch.iterations >= capture::enough_iterations ||
                      2 * watch.iterations >= loop.iterations);
}

bool stores_beyond_frame(const dependence::Instruction& instruction) {
  return std::ranges::count(instruction.effects, isa::Effect::Kind::store, &isa::Effect::kind) !=
             0 &&
         std::ranges::none_of(instruction.effects, &isa::Effect::is_in_frame);
}

// That is no loop of the source, though it may have the line of one. Its only branch tests a swap.
bool retries_atomic_update(const BuiltLoop& built) {
  return built.ends_on_swap &&
         std::ranges::count_if(built.code.blocks, [](const dependence::Block& block) {
           return block.leaves_loop || block.forks || block.calls;
         }) == 1;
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
  std::map<profile::LoopId, double> instructions;  // estimated, with all that the loop calls
  double most = least_longest_loop;
  for (const auto& [header, loop] : image_->loops) {
    if (!loop.slot || loop.iterations == 0) continue;
    loops.push_back(&loop);
    const double scale = ratio(loop.iterations, std::max<std::int64_t>(loop.watch.iterations, 1));
    most = std::max(
        most, instructions[id_of(loop)] += scale * static_cast<double>(loop.watch.instructions));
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
  builder_.emplace(*image_, *variables_, catalog_);
  for (const WatchedLoop* loop : loops_to_analyse()) analyse(*loop);
  builder_.reset();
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

void DependenceAccumulator::analyse(const WatchedLoop& loop) {
  BuiltLoop built = builder_->build(
      loop, analysed_instructions_ < most_followed_in_all ? most_followed_for_loop : 0);
  analysed_instructions_ += built.code.instructions.size();
  if (retries_atomic_update(built)) return;
  built.code.is_well_watched =
      loop.watch.window > 2 || (profile_.tracing.exact && !loop.watch.outgrew_shadow);
  dependence::Analysis analysis = dependence::analyse(built.code);
  for (const dependence::Finding& finding : analysis.findings) add_finding(loop, built, finding);

  const dependence::VectorUse& use = analysis.vector_use;
  if (!watches_.contains(id_of(loop)) && use.instructions != 0 && use.lanes <= use.instructions)
    analysis.obstacles.skips_vectors =
        builder_->facts_of(*loop.header.frame->body).has_unused_vector_version(loop.slot);
  const Doubt doubt = doubt_about(loop, built, analysis.unrolling);
  const profile::LoopWatch watch{
      .loop = id_of(loop),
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

// A compiler may keep a variable of memory in a register for the length of a loop.
profile::Variable DependenceAccumulator::variable_in(isa::Place place, const WatchedLoop& loop,
                                                     const BuiltLoop& built) {
  using Lies = profile::Variable::Kind;
  if (const auto name = built.names.find(place); name != built.names.end())
    return {Lies::in_register, name->second};
  const Body& body = *loop.header.frame->body;
  const RegisterEntry entry = builder_->facts_of(body).entry_of(loop.slot, place);
  if (entry.origin != dependence::Entry::Origin::load) return {Lies::in_register};
  binary::Binary* binary = catalog_.binary_of(body.module);
  if (entry.address != 0 && binary != nullptr && binary->variables() != nullptr) {
    if (const auto global = binary->variables()->global_at(entry.address))
      return {Lies::global, global->name};
  }
  const auto point = image_->points.find({loop.header.frame, entry.step});
  const profile::Variable loaded = point != image_->points.end()
                                       ? variables_->variable_of(point->second.address_samples)
                                       : profile::Variable{};
  return loaded.kind == Lies::heap || !loaded.name.empty() ? loaded
                                                           : profile::Variable{Lies::in_register};
}

void DependenceAccumulator::add_finding(const WatchedLoop& loop, const BuiltLoop& built,
                                        const dependence::Finding& finding) {
  const WatchedConflict* conflict = finding.edge ? built.conflicts[finding.edge] : nullptr;
  if (conflict == nullptr && !(finding.source && finding.sink)) return;
  const FrameStep source = conflict != nullptr ? conflict->source : built.steps[finding.source];
  profile::Dependence row{
      .loop = id_of(loop),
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
    row.variable = variable_in(finding.place, loop, built);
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
