#include "collect/dependences/loop_builder.hpp"

#include <algorithm>
#include <tuple>

#include "base/ratio.hpp"

namespace eaves::collect {

class LoopBuilder::Draft {
 public:
  Draft(LoopBuilder& builder, const WatchedLoop& loop, std::size_t most_instructions)
      : builder_(builder),
        image_(builder.image_),
        loop_(loop),
        body_(*loop.header.frame->body),
        most_instructions_(most_instructions) {}

  BuiltLoop build() && {
    const BlockId header = body_.block_at(body_.slots[loop_.slot].header);
    add_blocks(*loop_.header.frame, blocks_from(*loop_.header.frame, header), {});
    add_edges();
    add_names(header);
    code_.callee_saved = x86::callee_saved_places;
    code_.entry_of = [&facts = builder_.facts_of(body_), loop = loop_.slot](isa::Place place) {
      return facts.entry_of(loop, place);
    };
    return std::move(built_);
  }

 private:
  using CodeBlock = dependence::BlockId;

  // Returns the blocks in reverse postorder. A callee has only those that were traced.
  std::vector<BlockId> blocks_from(const Frame& frame, BlockId entry) {
    const BodyFacts& facts = builder_.facts_of(*frame.body);
    std::vector<BlockId> order;
    std::set<BlockId> seen{entry};
    for (std::vector<std::pair<BlockId, std::size_t>> path{{entry, 0}}; !path.empty();) {
      const auto [block, visited] = path.back();
      if (visited == facts.successors_of(block).size()) {
        order.push_back(block);
        path.pop_back();
        continue;
      }
      ++path.back().second;
      const BlockId next = facts.successors_of(block)[visited];
      const bool belongs = &frame == loop_.header.frame
                               ? is_in_loop(body_, next, loop_.slot)
                               : image_.traced_blocks.contains({&frame, next});
      if (belongs && seen.insert(next).second) path.emplace_back(next, 0);
    }
    std::ranges::reverse(order);
    return order;
  }

  // Adds one function's blocks, which `caller` leads to, and returns those that return from it.
  std::vector<CodeBlock> add_blocks(const Frame& frame, const std::vector<BlockId>& order,
                                    CodeBlock caller) {
    const Body& body = *frame.body;
    const BodyFacts& facts = builder_.facts_of(body);
    const std::uint32_t number = frames_++;
    std::map<BlockId, std::pair<CodeBlock, CodeBlock>> added;  // where control enters, and leaves
    std::map<SlotId, CodeBlock> headers{
        {SlotId{}, caller ? code_.blocks[caller].loop : CodeBlock{0}}};
    std::vector<CodeBlock> returns;
    for (const BlockId id : order) {
      const Block& block = body.blocks[id];
      const CodeBlock first = code_.blocks.add(shape_of(body, id));
      code_.blocks[first].frame = number;
      code_.blocks[first].loop = headers.try_emplace(block.loop, first).first->second;
      if (added.empty() && caller) code_.blocks[first].predecessors = {caller};
      for (StepId step = block.first; step <= block.last; ++step.index)
        add_instruction({&frame, step}, first);

      const Step& last = body.steps[block.last];
      const bool leaves = last.flow == x86::Flow::jump && facts.successors_of(id).empty();
      const bool calls = last.flow == x86::Flow::call || leaves;
      added[id] = {first, calls ? add_call({&frame, block.last}, first) : first};
      if (leaves || last.flow == x86::Flow::ret) returns.push_back(added[id].second);
    }
    for (const auto& [id, ends] : added) {
      for (const BlockId next : facts.successors_of(id)) {
        if (!added.contains(next)) continue;
        code_.blocks[added[next].first].predecessors.push_back(ends.second);
        if (body.starts[next] == body.steps[body.blocks[id].last].target)
          code_.blocks[ends.second].taken = added[next].first;
      }
    }
    return returns;
  }

  dependence::Block shape_of(const Body& body, BlockId id) {
    const Block& block = body.blocks[id];
    const Step& last = body.steps[block.last];
    const auto stays = [&](BlockId next) {
      return !block.loop || is_in_loop(body, next, block.loop);
    };
    const auto leaves = [&](BlockId next) { return next && !stays(next); };
    return {.leaves_loop = last.flow == x86::Flow::branch &&
                           (leaves(block.next) || leaves(body.block_at(last.target))),
            .forks = std::ranges::count_if(builder_.facts_of(body).successors_of(id), stays) > 1,
            .calls = last.flow == x86::Flow::call,
            .executions = body.executions[id]};
  }

  // Returns the block in which control is after the call.
  CodeBlock add_call(FrameStep site, CodeBlock block) {
    allocates_ |= image_.allocator_calls.contains(site);
    std::vector<std::pair<const Frame*, std::vector<BlockId>>> followed;
    std::size_t instructions = code_.instructions.size();
    bool can_follow = true;
    for (auto [callee, end] = image_.callees.equal_range(site); callee != end; ++callee) {
      const auto [frame, entry] = callee->second;
      built_.makes_system_calls |= image_.makes_system_calls(*frame);
      can_follow =
          can_follow && entry && instructions < most_instructions_ && opened_.insert(frame).second;
      if (!can_follow) continue;
      followed.emplace_back(frame, blocks_from(*frame, entry));
      const Body& body = *frame->body;
      for (const BlockId id : followed.back().second)
        instructions += body.steps_of(body.blocks[id]).size();
    }
    std::vector<CodeBlock> returns;
    for (const auto& [frame, order] : followed) {
      if (!can_follow || instructions > most_instructions_) break;
      std::ranges::copy(add_blocks(*frame, order, block), std::back_inserter(returns));
    }
    const dependence::Block& before = code_.blocks[block];
    const CodeBlock after =
        code_.blocks.add({.predecessors = returns.empty() ? std::vector{block} : returns,
                          .call = block,
                          .loop = before.loop,
                          .frame = before.frame});
    if (returns.empty()) {
      code_.instructions.add({.block = after, .effects = x86::effects_of_unknown_call().all});
      built_.steps.add(site);
    }
    return after;
  }

  void add_instruction(FrameStep at, CodeBlock block) {
    const Body& body = *at.frame->body;
    const Step& step = at.get();
    const x86::Effects& effects = builder_.facts_of(body).effects_of(at.step);
    built_.has_unknown_registers |= !effects.is_complete;
    built_.ends_on_swap |= effects.is_compare_and_swap && code_.blocks[block].leaves_loop;
    built_.makes_system_calls |= x86::is_system_call(body.bytes_of(step));
    const bool is_own = code_.blocks[block].frame == 0;
    dependence::Instruction instruction{
        .block = block,
        .effects = effects.all,
        .family = families_.try_emplace({step.slot, step.site}, families_.size()).first->second,
        .statement = statements_.try_emplace(step.site, statements_.size()).first->second,
        .line = is_own && step.slot == loop_.slot ? step.site.location.line : 0,
        .stride = stride_of(at),
        .is_watched = image_.watched_stores.contains(at),
        .is_blind = image_.blind_stores.contains(at)};
    if (const auto point = image_.points.find(at); point != image_.points.end())
      instruction.last_address = point->second.strides.last();
    if (const auto active = body.probe_values.find(at.step);
        active != body.probe_values.end() && step.work->masked_lanes != 0)
      instruction.active_lanes =
          ratio(active->second, step.work->masked_lanes * code_.blocks[block].executions);
    ids_[at] = code_.instructions.add(instruction);
    built_.steps.add(at);
  }

  std::optional<dependence::Stride> stride_of(FrameStep at) {
    const auto point = image_.points.find(at);
    if (point == image_.points.end()) return {};
    const memory::Strides::Summary steps = point->second.strides.summary();
    if (steps.steps() == 0 || 2 * steps.irregular > steps.steps()) return {};
    dependence::Stride stride{steps.common.front().bytes, point->second.strides.anchor()};
    if (stride.step_bytes != 0 ||
        point->second.address_samples.front().kind != capture::AddressSample::Kind::stack) {
      const profile::Variable variable =
          builder_.variables_.variable_of(point->second.address_samples);
      stride.object = variable.address;
      stride.object_bytes = static_cast<std::int64_t>(variable.bytes);
    }
    return stride;
  }

  [[nodiscard]] dependence::InstructionId id_of(FrameStep at) const {
    const auto found = ids_.find(at);
    return found != ids_.end() ? found->second : dependence::InstructionId{};
  }

  void add_edges() {
    for (const FrameStep& sink : built_.steps) {
      for (auto [each, end] = image_.by_sink.equal_range(sink); each != end; ++each) {
        const WatchedConflict& conflict = *each->second;
        const bool is_carried = conflict.cell.conflict.is_carried;
        const bool is_own = conflict.loop == loop_.header;
        if ((is_own && is_carried) || !ids_.contains(conflict.loop)) continue;
        add_edge(conflict, {.shift_bytes = conflict.cell.conflict.shift_bytes,
                            .is_inner = is_carried,
                            .skips = conflict.cell.skips});
      }
    }
    for (auto [each, end] = image_.carried_by.equal_range(loop_.header); each != end; ++each) {
      const capture::ConflictCell& cell = each->second->cell;
      if (cell.conflict.type != dependence::Type::read_after_write &&
          is_allocated_within(cell.place))
        continue;
      add_edge(*each->second, {.distance = cell.distance,
                               .shift_bytes = cell.conflict.shift_bytes,
                               .skips = cell.skips});
    }
  }

  // A block that each iteration allocates and frees is mostly the same one. A call that allocates
  // very often leaves its blocks without a name.
  bool is_allocated_within(const capture::AddressSample& place) {
    using Lies = capture::AddressSample::Kind;
    if (place.kind == Lies::heap) return image_.lies_in(place.context, loop_);
    return allocates_ && place.kind == Lies::elsewhere &&
           builder_.variables_.variable_of({&place, 1}).kind == profile::Variable::Kind::unknown;
  }

  void add_edge(const WatchedConflict& conflict, dependence::MemoryEdge edge) {
    edge.type = conflict.cell.conflict.type;
    edge.read_offsets = conflict.cell.read_offsets;
    edge.source = id_of(conflict.source);
    edge.sink = id_of(conflict.sink);
    if (edge.distance != 0) {
      profile::Variable variable = builder_.variables_.variable_of({&conflict.cell.place, 1});
      const auto& effects =
          builder_.facts_of(*conflict.sink.frame->body).effects_of(conflict.sink.step).all;
      if (std::ranges::any_of(effects, &isa::Effect::is_in_frame))
        variable.kind = profile::Variable::Kind::stack;
      edge.is_on_stack = variable.kind == profile::Variable::Kind::stack;
      edge.is_named = !variable.name.empty();
      const auto [known, is_new] =
          variable_numbers_.try_emplace({variable.kind, variable.address}, built_.variables.size());
      if (is_new) built_.variables.push_back(std::move(variable));
      edge.variable = known->second;
    }
    code_.edges.add(edge);
    built_.conflicts.add(&conflict);
  }

  // The scopes that hold the branch which closes the loop are those around the loop.
  void add_names(BlockId header) {
    binary::Binary* binary = builder_.catalog_.binary_of(body_.module);
    if (binary == nullptr || !binary->has_dwarf()) return;
    Address closing = body_.starts[header];
    for (const BlockId block : builder_.facts_of(body_).predecessors_of(header)) {
      if (is_in_loop(body_, block, loop_.slot))
        closing = body_.steps[body_.blocks[block].last].address;
    }
    // A variable that is known only at the end of an iteration names its register, but no more.
    for (const Address instruction : {body_.starts[header], closing}) {
      const auto names = binary->variables()->in_registers(instruction, closing);
      if (!names) return;
      code_.has_names = true;
      for (const auto& [number, name] : *names) {
        const std::optional<isa::Place> place = x86::place_of_dwarf_register(number);
        if (place && built_.names.try_emplace(*place, name).second &&
            instruction == body_.starts[header])
          code_.named |= std::uint64_t{1} << *place;
      }
    }
  }

  LoopBuilder& builder_;
  WatchedImage& image_;
  const WatchedLoop& loop_;
  const Body& body_;
  const std::size_t most_instructions_;
  BuiltLoop built_;
  dependence::LoopCode& code_ = built_.code;

  std::uint32_t frames_ = 0;
  bool allocates_ = false;
  std::set<const Frame*> opened_{loop_.header.frame};
  std::map<FrameStep, dependence::InstructionId> ids_;
  std::map<std::pair<SlotId, Site>, std::uint32_t> families_;
  std::map<Site, std::uint32_t> statements_;
  std::map<std::pair<profile::Variable::Kind, Address>, std::uint32_t> variable_numbers_;
};

BodyFacts& LoopBuilder::facts_of(const Body& body) {
  std::unique_ptr<BodyFacts>& facts = facts_[&body];
  if (!facts) facts = std::make_unique<BodyFacts>(body, catalog_);
  return *facts;
}

BuiltLoop LoopBuilder::build(const WatchedLoop& loop, std::size_t most_instructions) {
  return Draft(*this, loop, most_instructions).build();
}

}  // namespace eaves::collect
