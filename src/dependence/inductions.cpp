#include "dependence/inductions.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace eaves::dependence {
namespace {

// Checks one cycle. Each member is worked out as the value at some loop's header plus an amount,
// and the members that meet at a phi have to agree.
class AdditiveCycle {
 public:
  AdditiveCycle(const ValueGraph& graph, ValueId cycle)
      : graph_(graph),
        cycle_(cycle),
        members_(graph.cycles[cycle]),
        has_inner_loop_(
            std::ranges::any_of(members_, [&](ValueId id) { return graph[id].is_inner_carry; })) {}

  bool holds() {
    return std::ranges::all_of(members_, [&](ValueId id) { return adds_or_copies(graph_[id]); }) &&
           std::ranges::all_of(members_, [&](ValueId id) { return paths_agree(graph_[id]); });
  }

 private:
  using Op = isa::Effect::Kind;
  struct Offset {
    ValueId base;  // none if it is not known
    std::uint64_t amount = 0;
  };

  [[nodiscard]] bool is_member(ValueId id) const { return id && graph_[id].cycle == cycle_; }

  [[nodiscard]] bool adds_or_copies(const Value& value) const {
    if (value.is_conditional) return false;
    if (value.accesses_memory()) return !graph_[value.address()].varies;
    if (value.copies()) {
      // A variable that is set back to a constant now and then does not follow the iterations.
      return value.is_inner_carry || std::ranges::none_of(value.inputs, [&](ValueId input) {
               return input && graph_[graph_.source_of(input)].is(Op::constant);
             });
    }
    const auto inputs =
        std::ranges::count_if(value.inputs, [&](ValueId id) { return is_member(id); });
    return inputs == 1 &&
           (value.is(Op::add) || (value.is(Op::subtract) && is_member(value.inputs[0])));
  }

  Offset offset_of(ValueId id) {
    const Value& value = graph_[id];
    if (value.kind == Value::Kind::carry) return {cycle_};
    if (value.is_inner_carry) return {id};
    if (const auto known = offsets_.find(id); known != offsets_.end()) return known->second;
    offsets_[id] = {};
    Offset offset = offset_of(
        *std::ranges::find_if(value.inputs, [&](ValueId input) { return is_member(input); }));
    if (!value.copies()) {
      auto amount = static_cast<std::uint64_t>(value.effect->constant);
      for (const ValueId input : value.inputs) {
        if (input && !is_member(input)) amount += graph_[input].number;
      }
      offset.amount += value.is(Op::add) ? amount : -amount;
    }
    return offsets_[id] = offset;
  }

  bool paths_agree(const Value& value) {
    if (value.effect != nullptr) return true;
    // The code that a compiler peels off an inner loop runs some of its iterations, in several
    // ways.
    const bool is_in_inner_loop = graph_.code.blocks[value.block].loop.index != 0;
    if (has_inner_loop_ && (!is_in_inner_loop || value.arrives_from.empty())) return true;
    std::unordered_map<ValueId, std::uint64_t> amounts;
    for (std::size_t i = 0; i < value.inputs.size(); ++i) {
      const bool enters = value.is_inner_carry && value.arrives_from[i] < value.block;
      if (!is_member(value.inputs[i]) || enters) continue;
      const Offset offset = offset_of(value.inputs[i]);
      if (offset.base &&
          amounts.try_emplace(offset.base, offset.amount).first->second != offset.amount)
        return false;
    }
    return true;
  }

  const ValueGraph& graph_;
  const ValueId cycle_;
  const std::vector<ValueId>& members_;
  const bool has_inner_loop_;
  std::unordered_map<ValueId, Offset> offsets_;
};

bool brings_data(const ValueGraph& graph, const Value& value) {
  if (value.is(isa::Effect::Kind::load)) return value.is_foreign || graph[value.address()].varies;
  // A value that varies although its inputs do not was chosen by a branch, or comes from a call.
  return value.varies && !value.cycle && std::ranges::none_of(value.inputs, [&](ValueId input) {
           return input && graph[input].varies;
         });
}

}  // namespace

Inductions::Inductions(const ValueGraph& graph)
    : graph_(graph), is_irregular_(graph.values.size()) {
  for (const ValueId id : graph.values.ids()) {
    const Value& value = graph[id];
    if (brings_data(graph, value) ||
        (value.cycle == id && value.varies && !AdditiveCycle(graph, id).holds()))
      is_irregular_[id] = 1;
  }
  graph.spread(is_irregular_);
}

bool Inductions::counts_irregular_trips(ValueId id) const {
  const Table<Block>& blocks = graph_.code.blocks;
  std::set<BlockId> loops;
  for (const ValueId member : graph_.cycles[graph_[id].cycle]) {
    if (!graph_[member].copies()) loops.insert(blocks[graph_[member].block].loop);
  }
  loops.erase(BlockId{0});
  if (loops.empty()) return false;
  for (const ValueId other : graph_.values.ids()) {
    const Block& block = blocks[graph_[other].block];
    if (graph_[other].is(isa::Effect::Kind::branch) && block.leaves_loop &&
        loops.contains(block.loop) && !is_regular(other))
      return true;
  }
  return false;
}

}  // namespace eaves::dependence
