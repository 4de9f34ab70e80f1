#include "dependence/analysis.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "dependence/reductions.hpp"
#include "dependence/unrolling.hpp"
#include "dependence/unused_lanes.hpp"
#include "dependence/vector_use.hpp"

namespace eaves::dependence {
namespace {

class Classifier {
 public:
  explicit Classifier(const LoopCode& code) : code_(code), is_explained_(graph_.values.size()) {}

  Analysis run() && {
    for (const ValueId carry : graph_.carries) classify(carry);
    add_other_edges();
    return {std::move(findings_), unrolling_.factor(), vector_use_of(graph_, inductions_),
            obstacles_of(graph_, inductions_)};
  }

 private:
  using Op = isa::Effect::Kind;

  // A carry, with where its value comes from and goes to.
  struct Carried {
    ValueId id;
    const Value& value;
    const MemoryEdge* edge;
    // It is in a register or a fixed place on the stack, where a compiler keeps its own values too.
    bool is_scalar;
    bool is_named;
    std::vector<ValueId> on_the_way;
    std::vector<ValueId> origins;
    std::vector<std::pair<ValueId, int>> consumers;
  };

  [[nodiscard]] Carried carried_by(ValueId id) const {
    const Value& value = graph_[id];
    const MemoryEdge* edge = value.edge ? &code_.edges[value.edge] : nullptr;
    Carried carried{id, value, edge,
                    edge == nullptr ||
                        (edge->is_on_stack && graph_.has_fixed_address(graph_.loads[edge->sink])),
                    edge != nullptr ? edge->is_named : (code_.named >> value.place & 1) != 0};
    carried.origins = graph_.origins_of(id, &carried.on_the_way);
    carried.consumers = graph_.consumers_of(id);
    return carried;
  }

  void classify(ValueId id) {
    const Carried carried = carried_by(id);
    if (carried.edge != nullptr && is_through_unused_lanes(graph_, *carried.edge)) return;
    // A compiler fills the lanes that it will throw away from any stale register.
    if (carried.edge == nullptr && !carried.is_named && !carried.consumers.empty() &&
        std::ranges::all_of(carried.consumers,
                            [&](const auto& use) { return graph_[use.first].is(Op::shuffle); }) &&
        !has_used_lane(graph_, id))
      return;
    if (carried.is_scalar && !carried.value.varies && !leaves_first_value(carried)) return;
    const bool is_users = carried.is_named || !carried.is_scalar;
    // A variable in memory has a carry for each load, and only that of its update lies on its
    // cycle.
    const ValueId own = carried.edge != nullptr ? carried.value.inputs[0] : id;
    const bool is_induction = inductions_.is_induction(own) && carried.value.varies &&
                              !(is_users && inductions_.counts_irregular_trips(own));
    if (const std::optional<Reduction> reduction = reduction_through(id);
        reduction && (is_users || !is_induction || reduction->is_float)) {
      Finding& finding = add(carried, reduction->has_bins ? Role::bins : Role::reduction);
      finding.combiner = reduction->combiner;
      finding.is_float = reduction->is_float;
      for (const ValueId member : reduction->members) {
        is_explained_[member] = 1;
        if (!is_users && !finding.is_forwarded && is_in_users_variable(member))
          forward_from(member, finding);
      }
    } else if (!is_users && add_forwarded(carried, is_induction)) {
      return;
    } else if (is_induction) {
      for (const ValueId member : graph_.cycles[graph_[own].cycle]) is_explained_[member] = 1;
      if (is_users || carried.edge != nullptr) add(carried, Role::induction);
    } else if (!carried.is_scalar || is_recurrence(carried) || is_kept_by_source(carried)) {
      Finding& finding = add(carried, Role::plain);
      if (carried.consumers.empty() && carried.is_scalar) finding.type = Type::write_after_write;
    }
  }

  std::optional<Reduction> reduction_through(ValueId carry) {
    if (last_reduction_ && std::ranges::count(last_reduction_->members, carry) != 0)
      return last_reduction_;
    std::optional<Reduction> found = reductions_.through(carry);
    if (found) last_reduction_ = found;
    return found;
  }

  // A sum that is kept in a register may also be stored in each iteration, for fear of an alias.
  [[nodiscard]] bool is_in_users_variable(ValueId id) const {
    return graph_[id].is(Op::store) && !graph_[graph_[id].address()].effect->is_in_frame;
  }
  void forward_from(ValueId store, Finding& finding) const {
    finding.source = graph_[store].instruction;
    finding.edge = {};
    finding.is_forwarded = true;
  }

  // A flag that tells the first iteration from the others is a constant within the loop.
  [[nodiscard]] bool leaves_first_value(const Carried& carried) const {
    if (!carried.is_named || carried.origins.empty()) return false;
    const Value& origin = graph_[carried.origins.front()];
    if (!origin.is(Op::constant)) return false;
    if (carried.edge != nullptr) return true;
    const Entry entry = code_.entry_of(carried.value.place);
    return entry.origin == Entry::Origin::constant && entry.constant != origin.effect->constant;
  }

  // A cycle of mere selections and shuffles comes from lanes that hold nothing of use.
  [[nodiscard]] bool is_recurrence(const Carried& carried) const {
    if (!carried.value.cycle) return false;
    return std::ranges::any_of(graph_.cycles[carried.value.cycle], [&](ValueId id) {
      const Value& value = graph_[id];
      return !value.copies() && !value.is(Op::shuffle) &&
             !(value.is(Op::select) && (value.effect->is_vector() || code_.has_names));
    });
  }

  // Compilers too keep what one iteration has loaded or computed for the next, to save doing it
  // again. Only a variable of the source makes that a dependence.
  [[nodiscard]] bool is_kept_by_source(const Carried& carried) const {
    if (!code_.is_well_watched) return false;
    const bool is_conditional = carried.value.cycle || carried.value.is_conditional;
    const bool is_index = carried.value.varies && inductions_.is_regular(carried.id);
    if (!carried.is_named) {
      const bool is_vector = std::ranges::any_of(
          carried.origins, [&](ValueId id) { return graph_[id].effect->is_vector(); });
      return !code_.has_names && !is_vector && !is_index && !carried.consumers.empty() &&
             (is_conditional ? is_used_more_than_set(carried) : carried.edge != nullptr);
    }
    if (is_conditional) return true;
    return !is_index && !carried.consumers.empty() &&
           (carried.edge != nullptr || code_.entry_of(carried.value.place).precedes_loop);
  }

  // A value that is set under one condition and used under another may never really be carried.
  [[nodiscard]] bool is_used_more_than_set(const Carried& carried) const {
    const auto executions_of = [&](ValueId id) {
      return code_.blocks[graph_[id].block].executions;
    };
    std::int64_t sets = 0;
    for (const ValueId origin : carried.origins) sets += executions_of(origin);
    return std::ranges::any_of(carried.consumers,
                               [&](const auto& use) { return executions_of(use.first) > sets; });
  }

  // Of `a[i] = f(a[i - 1])`, a compiler drops the load and keeps the stored value in a register.
  bool add_forwarded(const Carried& carried, bool is_induction) {
    constexpr std::size_t most_origins = 64;
    bool has_added = false;
    for (const ValueId origin :
         std::span(carried.origins).first(std::min(carried.origins.size(), most_origins))) {
      const Value& value = graph_[origin];
      if (value.is(Op::load) || value.is(Op::constant) || !value.varies) continue;
      if (inductions_.is_regular(origin) && !(is_induction && begins_with_element(carried, value)))
        continue;
      const std::vector<std::pair<ValueId, int>> uses = graph_.consumers_of(origin);
      const auto stored = std::ranges::find_if(uses, [&](const auto& use) {
        const Value& store = graph_[use.first];
        return use.second == 0 && store.is(Op::store) && graph_[store.address()].moves &&
               inductions_.is_regular(store.address()) && code_.blocks[store.block].is_direct();
      });
      if (stored == uses.end()) continue;
      for (const auto& [consumer, crossings] : uses) {
        if (crossings == 0) continue;
        Finding finding{.sink = graph_[consumer].instruction,
                        .distance = unrolling_.distance_of(stored->first, consumer, crossings),
                        .machine_distance = crossings,
                        .place = carried.value.place};
        forward_from(stored->first, finding);
        finding.is_regular = true;
        finding.is_forward = !carried.value.cycle && is_forward(finding);
        findings_.push_back(finding);
        has_added = true;
      }
    }
    return has_added;
  }

  // `a[i] = a[i - 1] + 1` becomes the same code as an induction variable, but for its first value.
  [[nodiscard]] bool begins_with_element(const Carried& carried, const Value& origin) const {
    if (carried.edge != nullptr || !code_.has_names) return false;
    const auto is_plain = [&](const auto& use) {
      return graph_[use.first].cycle == carried.value.cycle || graph_[use.first].is(Op::store);
    };
    return (origin.effect->is_float && !origin.effect->is_vector()) ||
           (code_.entry_of(carried.value.place).origin == Entry::Origin::load &&
            std::ranges::all_of(carried.consumers, is_plain));
  }

  Finding& add(const Carried& carried, Role role) {
    if (carried.edge != nullptr) return add(carried.value.edge, role);
    const auto in_cycle = [&](ValueId id) { return graph_[id].cycle == carried.value.cycle; };
    const auto origin = std::ranges::find_if(carried.origins, in_cycle);
    const auto consumer =
        std::ranges::find_if(carried.consumers, in_cycle, &std::pair<ValueId, int>::first);
    Finding finding{.role = role, .place = carried.value.place};
    if (!carried.origins.empty())
      finding.source =
          graph_[origin != carried.origins.end() ? *origin : carried.origins.front()].instruction;
    finding.sink =
        carried.consumers.empty()
            ? finding.source
            : graph_[(consumer != carried.consumers.end() ? *consumer : carried.consumers.front())
                         .first]
                  .instruction;
    return findings_.emplace_back(finding);
  }

  Finding& add(EdgeId id, Role role) {
    const MemoryEdge& edge = code_.edges[id];
    if (role == Role::plain && is_reread(edge)) role = Role::reread;
    Finding finding{.type = edge.type,
                    .role = role,
                    .source = edge.source,
                    .sink = edge.sink,
                    .distance = unrolling_.distance_of(edge),
                    .machine_distance = edge.distance,
                    .edge = id};
    finding.is_regular = step_at(edge.source) != 0 && step_at(edge.source) == step_at(edge.sink);
    finding.is_forward = role == Role::plain && is_forward(finding);
    if (edge.type == Type::read_after_write && role == Role::plain) flowing_.insert(edge.variable);
    return findings_.emplace_back(finding);
  }

  [[nodiscard]] bool is_reread(const MemoryEdge& edge) const {
    const bool reads_first = edge.type == Type::write_after_read;
    const InstructionId read = reads_first ? edge.source : edge.sink;
    return edge.type != Type::write_after_write && read && graph_.loads[read] &&
           graph_.has_fixed_address(graph_.loads[read]) &&
           step_at(reads_first ? edge.sink : edge.source) != 0;
  }

  // The regular step of an access in the loop's own code, or 0.
  [[nodiscard]] std::int64_t step_at(InstructionId id) const {
    if (!id || !code_.blocks[code_.instructions[id].block].is_direct()) return 0;
    return code_.instructions[id].stride.value_or(Stride{}).step_bytes;
  }

  // A compiler may reorder the accesses, and a statement may span lines, so both orders have to
  // agree.
  [[nodiscard]] bool is_forward(const Finding& finding) const {
    if (!finding.source || !finding.sink) return false;
    const Instruction& source = code_.instructions[finding.source];
    const Instruction& sink = code_.instructions[finding.sink];
    return finding.is_regular && source.line != 0 &&
           unrolling_.first_copy_of(finding.source) < unrolling_.first_copy_of(finding.sink) &&
           (source.line < sink.line ||
            (source.line == sink.line && finding.type == Type::write_after_read));
  }

  [[nodiscard]] ValueId store_of(InstructionId id) const {
    return id ? graph_.stores[id] : ValueId{};
  }

  [[nodiscard]] bool is_explained(ValueId store) const {
    if (!store) return false;
    // An induction variable may be kept in a register and also stored.
    return is_explained_[store] != 0 ||
           (graph_.has_fixed_address(store) && graph_[store].inputs[1] &&
            is_explained_[graph_.source_of(graph_[store].inputs[1])] != 0);
  }

  // These are the edges that no carry stands for.
  void add_other_edges() {
    std::vector<EdgeId> overwrites;
    std::set<std::uint32_t> reused;  // the variables of which each iteration writes the same part
    for (const EdgeId id : code_.edges.ids()) {
      const MemoryEdge& edge = code_.edges[id];
      if (is_through_unused_lanes(graph_, edge)) continue;
      if (edge.distance == 0) {
        add_within_unrolled(id);
      } else if (edge.type != Type::read_after_write) {
        const ValueId store = store_of(edge.sink);
        if (is_explained(store)) continue;
        overwrites.push_back(id);
        if (!store || !graph_[graph_[store].address()].moves) reused.insert(edge.variable);
      } else if (!store_of(edge.source) || !edge.sink || !graph_.loads[edge.sink]) {
        add(id, Role::plain);
      }
    }
    for (const EdgeId id : overwrites) {
      const MemoryEdge& edge = code_.edges[id];
      const bool is_reused = reused.contains(edge.variable) && !flowing_.contains(edge.variable);
      const ValueId store = store_of(edge.sink);
      if (edge.is_on_stack && (is_reused || (store && graph_.has_fixed_address(store)))) {
        if (is_reused && edge.is_named) add(id, Role::temporary);
      } else {
        add(id, is_reused && is_read_back(edge.variable) ? Role::scratch : Role::plain);
      }
    }
  }

  [[nodiscard]] bool is_read_back(std::uint32_t variable) const {
    return std::ranges::any_of(code_.edges, [&](const MemoryEdge& edge) {
      return edge.type == Type::write_after_read && edge.distance != 0 && edge.variable == variable;
    });
  }

  // Two iterations of the source may lie in one of the machine.
  void add_within_unrolled(EdgeId id) {
    const MemoryEdge& edge = code_.edges[id];
    if (unrolling_.factor() == 1 || unrolling_.distance_of(edge) == 0) return;
    const ValueId store = store_of(edge.type == Type::read_after_write ? edge.source : edge.sink);
    // What each iteration writes alike also has edges across the back edge, which tell its role.
    if (store && !code_.blocks[graph_[store].block].is_direct() &&
        !graph_[graph_[store].address()].moves &&
        std::ranges::any_of(code_.edges, [&](const MemoryEdge& other) {
          return other.distance != 0 && other.sink == graph_[store].instruction;
        }))
      return;
    const std::optional<Reduction> reduction = reduction_through(store);
    if (!reduction) {
      if (!is_explained(store)) add(id, Role::plain);
    } else if (edge.type == Type::read_after_write) {
      Finding& finding = add(id, Role::bins);
      finding.combiner = reduction->combiner;
      finding.is_float = reduction->is_float;
    }
  }

  const LoopCode& code_;
  const ValueGraph graph_{code_};
  const Inductions inductions_{graph_};
  const Reductions reductions_{graph_, inductions_};
  const Unrolling unrolling_{graph_, inductions_};
  Marks is_explained_;  // it belongs to a reduction or an induction variable
  std::optional<Reduction> last_reduction_;
  std::set<std::uint32_t> flowing_;  // the variables that carry a value to a later iteration
  std::vector<Finding> findings_;
};

bool does(const Instruction& instruction, isa::Effect::Kind kind) {
  return std::ranges::count(instruction.effects, kind, &isa::Effect::kind) != 0;
}

}  // namespace

Analysis analyse(const LoopCode& code) { return Classifier(code).run(); }

bool may_meet_unseen(const LoopCode& code, std::int64_t window, std::int64_t trips) {
  // Anchors can be compared only within one innermost loop.
  std::map<std::pair<Address, BlockId>, std::vector<const Instruction*>> by_object;
  for (const Instruction& instruction : code.instructions) {
    if (instruction.stride && instruction.stride->object != 0)
      by_object[{instruction.stride->object, code.blocks[instruction.block].loop}].push_back(
          &instruction);
  }
  const auto may_meet = [&](const Stride& store, const Stride& other, bool is_inner) {
    const std::int64_t gap = std::abs(static_cast<std::int64_t>(other.anchor - store.anchor));
    const std::int64_t step = std::abs(store.step_bytes);
    // This loop is taken to divide the variable evenly among the entries of an inner one.
    if (is_inner)
      return store.step_bytes == other.step_bytes &&
             gap >= window * (store.object_bytes / trips + 1);
    if (store.step_bytes == other.step_bytes)
      return step != 0 && gap / step >= window && gap / step < trips;
    // The anchors may be from any iteration, so the accesses may reach that far to either side.
    return gap < trips * (step + std::abs(other.step_bytes));
  };
  for (const auto& group : by_object) {
    for (const Instruction* store : group.second) {
      const auto meets = [&](const Instruction* other) {
        return may_meet(*store->stride, *other->stride, group.first.second.index != 0);
      };
      if (does(*store, isa::Effect::Kind::store) && std::ranges::any_of(group.second, meets))
        return true;
    }
  }
  return false;
}

}  // namespace eaves::dependence
