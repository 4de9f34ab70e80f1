#include "dependence/reductions.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_set>

namespace eaves::dependence {

// The members are all the values that derive from one carry.
class Reductions::Slice {
 public:
  Slice(const Reductions& all, ValueId carry) : all_(all), graph_(all.graph_) { add(carry); }

  std::optional<Reduction> check() && {
    // Members are added while they are visited.
    for (std::size_t i = 0; i < result_.members.size(); ++i) {  // NOLINT(modernize-loop-convert)
      if (!grow_from(result_.members[i])) return {};
    }
    const auto is_allowed = [&](ValueId id) { return allows(id); };
    const auto is_decided = [&](ValueId id) { return decides_nothing_else(id); };
    if (!std::ranges::all_of(result_.members, is_allowed) || result_.combiner == Combiner::none ||
        !std::ranges::all_of(result_.members, is_decided))
      return {};
    return std::move(result_);
  }

 private:
  using Op = isa::Effect::Kind;
  using Relation = isa::Effect::Relation;

  // A comparison of the running result with a candidate for it.
  struct Contest {
    std::uint64_t candidate;
    std::optional<bool> candidate_is_greater;  // where the condition holds
  };

  [[nodiscard]] bool has(ValueId id) const { return known_.contains(id); }
  void add(ValueId id) {
    if (known_.insert(id).second) result_.members.push_back(id);
  }

  bool grow_from(ValueId id) {
    const Value& value = graph_[id];
    if (value.is(Op::address) || value.is(Op::other)) return is_dead(id);
    std::ranges::for_each(value.users, [&](ValueId user) { add(user); });
    // The copies of an unrolled update feed each other, and are one reduction.
    if (value.is(Op::store) && !graph_.has_fixed_address(id)) {
      std::ranges::for_each(all_.updated_[value.instruction], [&](ValueId load) { add(load); });
    } else if (value.is(Op::load) && value.inputs[1]) {
      add(value.inputs[1]);
    } else if (value.effect == nullptr && value.arrives_from.empty()) {
      std::ranges::for_each(value.inputs, [&](ValueId stored) { add(stored); });
    }
    return true;
  }

  [[nodiscard]] bool is_dead(ValueId id) const {
    return !graph_[id].is(Op::branch) && !graph_[id].accesses_memory() &&
           graph_.consumers_of(id).empty() && !graph_[id].cycle;
  }

  bool combines_by(Combiner combiner, const Value& value) {
    result_.is_float |= value.effect != nullptr && value.effect->is_float;
    if (result_.combiner == Combiner::none) result_.combiner = combiner;
    return result_.combiner == combiner;
  }

  [[nodiscard]] std::vector<ValueId> outsiders_among(std::span<const ValueId> inputs) const {
    std::vector<ValueId> outsiders;
    std::ranges::copy_if(inputs, std::back_inserter(outsiders),
                         [&](ValueId id) { return id && !has(id); });
    return outsiders;
  }

  bool allows(ValueId id) {
    const Value& value = graph_[id];
    if (value.effect == nullptr) return allows_merge(value);
    switch (value.effect->kind) {
      case Op::load: result_.has_bins |= graph_[value.address()].varies; return !value.is_foreign;
      case Op::store: return allows_store(id);
      case Op::subtract: return has(value.inputs[0]) && allows_operation(value, Combiner::sum);
      case Op::add: return allows_operation(value, Combiner::sum);
      case Op::multiply: return allows_operation(value, Combiner::product);
      case Op::minimum: return allows_operation(value, Combiner::minimum);
      case Op::maximum: return allows_operation(value, Combiner::maximum);
      case Op::bit_and: return masking_of(value) || allows_operation(value, Combiner::bit_and);
      case Op::bit_or: return allows_or(value);
      case Op::bit_xor: return allows_operation(value, Combiner::bit_xor);
      case Op::select: return masking_of(value) || allows_selection(value);
      default: return true;
    }
  }

  // Only the horizontal step that ends a vector loop combines the running result with itself.
  bool allows_operation(const Value& value, Combiner combiner) {
    const auto is_shuffled = [&](ValueId id) {
      return has(id) && graph_[graph_.source_of(id)].is(Op::shuffle);
    };
    return (std::ranges::count_if(value.inputs, [&](ValueId id) { return has(id); }) == 1 ||
            std::ranges::any_of(value.inputs, is_shuffled)) &&
           combines_by(combiner, value);
  }

  // Without a blend instruction, compilers select by an and and an and-not with a comparison's
  // mask, and join the two by an or.
  struct Masking {
    ValueId condition;
    ValueId kept;
    bool holds;  // whether it is kept where the condition does
  };
  [[nodiscard]] std::optional<Masking> masking_of(const Value& value) const {
    if (value.is(Op::select) && !value.inputs[1])
      return Masking{value.inputs[0], value.inputs[2], false};
    if (!value.is(Op::bit_and) || !value.effect->is_vector() || !value.inputs[1]) return {};
    for (const std::size_t mask : {0, 1}) {
      if (graph_[graph_.source_of(value.inputs[mask])].is(Op::compare))
        return Masking{value.inputs[mask], value.inputs[1 - mask], true};
    }
    return {};
  }

  bool allows_or(const Value& value) {
    if (!value.inputs[1]) return allows_operation(value, Combiner::bit_or);
    const std::array halves{masking_of(graph_[graph_.source_of(value.inputs[0])]),
                            masking_of(graph_[graph_.source_of(value.inputs[1])])};
    return std::ranges::all_of(halves, [&](const std::optional<Masking>& half) {
      if (!half) return allows_operation(value, Combiner::bit_or);
      return has(half->kept) || (has(half->condition) && tests_only_members(half->condition)) ||
             allows_replacement(contest_of(half->condition, Relation::other), half->holds,
                                half->kept, value);
    });
  }

  // `relation` is that of the branch or selection, for a comparison that has none of its own.
  [[nodiscard]] std::optional<Contest> contest_of(ValueId condition, Relation relation) const {
    if (!has(condition)) return {};
    const Value& comparison = graph_[graph_.source_of(condition)];
    if (!comparison.is(Op::compare)) return {};
    const std::vector<ValueId> outsiders = outsiders_among(std::span(comparison.inputs).first(2));
    if (outsiders.size() != 1) return {};
    if (comparison.effect->relation != Relation::other) relation = comparison.effect->relation;
    Contest contest{graph_[outsiders[0]].number};
    if (relation != Relation::other)
      contest.candidate_is_greater =
          (relation == Relation::greater) == (outsiders[0] == comparison.inputs[0]);
    return contest;
  }

  // The candidate takes the place of the running result where the contest's condition is `holds`.
  bool allows_replacement(const std::optional<Contest>& contest, bool holds, ValueId candidate,
                          const Value& by) {
    if (!contest || !contest->candidate_is_greater ||
        contest->candidate != graph_[candidate].number)
      return false;
    return combines_by(
        *contest->candidate_is_greater == holds ? Combiner::maximum : Combiner::minimum, by);
  }

  // Finds the branch that leads from `from` to `to`, through blocks that have no other way in.
  bool allows_branching_to(BlockId from, BlockId to, ValueId candidate) {
    const Table<Block>& blocks = graph_.code.blocks;
    while (!blocks[from].forks) {
      if (blocks[from].predecessors.size() != 1 || from.index == 0) return false;
      guarded_.insert(from);
      to = std::exchange(from, blocks[from].predecessors[0]);
    }
    if (all_.effects_[from].empty()) return false;
    const ValueId branch = all_.effects_[from].back();
    if (!graph_[branch].is(Op::branch)) return false;
    deciding_.insert(branch);
    return allows_replacement(contest_of(graph_[branch].inputs[0], graph_[branch].effect->relation),
                              blocks[from].taken == to, candidate, graph_[branch]);
  }

  bool allows_merge(const Value& phi) {
    for (std::size_t i = 0; i < phi.inputs.size(); ++i) {
      if (!has(phi.inputs[i]) &&
          !allows_branching_to(phi.arrives_from[i], phi.block, phi.inputs[i]))
        return false;
    }
    return true;
  }

  bool allows_store(ValueId id) {
    const Value& store = graph_[id];
    if (!graph_.has_fixed_address(id) && (graph_.code.instructions[store.instruction].is_blind ||
                                          all_.updated_[store.instruction].empty()))
      return false;
    if (has(store.inputs[1]) && !has(store.inputs[2])) return true;
    if (store.inputs[2])
      return allows_replacement(contest_of(store.inputs[2], Relation::other), true, store.inputs[1],
                                store);
    const std::vector<BlockId>& before = graph_.code.blocks[store.block].predecessors;
    guarded_.insert(store.block);
    return before.size() == 1 && allows_branching_to(before[0], store.block, store.inputs[1]);
  }

  bool allows_selection(const Value& selection) {
    const ValueId condition = selection.inputs[0];
    const std::vector<ValueId> outsiders = outsiders_among(std::span(selection.inputs).subspan(1));
    if (!has(condition)) return outsiders.empty() && selection.inputs[2];
    // fmax() takes the candidate if the running result is not a number.
    if (tests_only_members(condition)) return true;
    return outsiders.size() == 1 &&
           allows_replacement(contest_of(condition, selection.effect->relation),
                              outsiders[0] == selection.inputs[1], outsiders[0], selection);
  }

  [[nodiscard]] bool tests_only_members(ValueId condition) const {
    const Value& comparison = graph_[graph_.source_of(condition)];
    return comparison.is(Op::compare) && comparison.effect->is_float && comparison.inputs[1] &&
           graph_.source_of(comparison.inputs[0]) == graph_.source_of(comparison.inputs[1]);
  }

  // A comparison with the running result may decide about that result, and about nothing else.
  [[nodiscard]] bool decides_nothing_else(ValueId id) const {
    const Value& value = graph_[id];
    const bool is_extreme =
        result_.combiner == Combiner::minimum || result_.combiner == Combiner::maximum;
    if (value.is(Op::compare)) return is_extreme || is_dead(id);
    if (!value.is(Op::branch)) return true;
    const Block& block = graph_.code.blocks[value.block];
    if (!deciding_.contains(id)) return !block.forks && !(block.leaves_loop && block.frame == 0);
    return std::ranges::all_of(guarded_, [&](BlockId guarded) {
      return std::ranges::none_of(all_.effects_[guarded],
                                  [&](ValueId other) { return outlasts_block(other); });
    });
  }

  [[nodiscard]] bool outlasts_block(ValueId id) const {
    if (has(id)) return false;
    return graph_[id].is(Op::store) || std::ranges::any_of(graph_[id].users, [&](ValueId user) {
             const Value& phi = graph_[user];
             return phi.effect == nullptr && !has(user) && phi.varies &&
                    !all_.inductions_.is_regular(user);
           });
  }

  const Reductions& all_;
  const ValueGraph& graph_;
  Reduction result_;
  std::unordered_set<ValueId> known_;
  std::unordered_set<ValueId> deciding_;  // the branches that choose a minimum or maximum
  std::set<BlockId> guarded_;             // the blocks that only those branches lead to
};

Reductions::Reductions(const ValueGraph& graph, const Inductions& inductions)
    : graph_(graph),
      inductions_(inductions),
      updated_(graph.code.instructions.size()),
      effects_(graph.code.blocks.size()) {
  for (const MemoryEdge& edge : graph.code.edges) {
    if (edge.type == Type::write_after_read && edge.distance == 0 && !edge.is_inner &&
        edge.shift_bytes == 0 && edge.source && edge.sink && graph.loads[edge.source])
      updated_[edge.sink].push_back(graph.loads[edge.source]);
  }
  for (const ValueId id : graph.values.ids()) {
    if (graph[id].effect != nullptr) effects_[graph[id].block].push_back(id);
  }
}

std::optional<Reduction> Reductions::through(ValueId carry) const {
  return Slice(*this, carry).check();
}

}  // namespace eaves::dependence
