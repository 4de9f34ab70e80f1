#include "dependence/unrolling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <set>
#include <tuple>

#include "dependence/unused_lanes.hpp"
#include "memory/pattern.hpp"

namespace eaves::dependence {
namespace {

std::int64_t step_of(const Instruction& instruction) {
  return instruction.stride ? instruction.stride->step_bytes : 0;
}

}  // namespace

Unrolling::Unrolling(const ValueGraph& graph, const Inductions& inductions)
    : graph_(graph),
      inductions_(inductions),
      phases_(graph.values.size()),
      ranks_(graph.values.size()),
      first_copies_(graph.code.instructions.size()) {
  using Families = std::map<std::tuple<std::uint32_t, std::int64_t, Address>, Copies>;
  Families stores;
  Families loads;
  for (const InstructionId id : graph.code.instructions.ids()) {
    const Instruction& instruction = graph.code.instructions[id];
    first_copies_[id] = id;
    if (!graph.code.blocks[instruction.block].is_direct()) continue;
    const std::tuple key(instruction.family, step_of(instruction),
                         instruction.stride ? instruction.stride->object : 0);
    for (const auto& [access, families] :
         {std::pair(graph.loads[id], &loads), {graph.stores[id], &stores}}) {
      if (!access || graph.has_fixed_address(access)) continue;
      Copies& copies = (*families)[key];
      copies.push_back(access);
      first_copies_[id] = graph[copies.front()].instruction;
    }
  }

  // A statement that has more copies than another comes from an inner loop that was unrolled whole.
  // Loads may have fewer, since a compiler reuses what it has loaded.
  std::optional<std::int64_t> by_stores;
  for (const auto& [key, copies] : stores) {
    if (const auto factor = factor_of(copies))
      by_stores = std::min(by_stores.value_or(*factor), *factor);
  }
  for (const auto& [key, copies] : loads)
    factor_ = std::max(factor_, factor_of(copies).value_or(1));
  factor_ = by_stores.value_or(factor_);
  number_inner_loops();

  for (const auto& [key, copies] : stores) number_copies(copies, phases_);
  for (const auto& [key, copies] : loads) number_copies(copies, ranks_);
  spread_phases();
}

// Inner loops are copies if they access memory for the same statements, with the same widths.
void Unrolling::number_inner_loops() {
  using Accesses = std::multiset<std::pair<std::uint32_t, std::uint8_t>>;
  std::map<BlockId, Accesses> accesses;
  for (const InstructionId id : graph_.code.instructions.ids()) {
    const Instruction& instruction = graph_.code.instructions[id];
    const Block& block = graph_.code.blocks[instruction.block];
    const ValueId access = graph_.stores[id] ? graph_.stores[id] : graph_.loads[id];
    if (access && block.frame == 0 && !block.is_direct() && !graph_.has_fixed_address(access))
      accesses[block.loop].emplace(instruction.statement, graph_[access].effect->bytes);
  }
  std::map<Accesses, std::vector<BlockId>> copies;
  std::int64_t most = 1;
  for (const auto& [header, each] : accesses) {
    copies[each].push_back(header);
    most = std::max(most, std::ssize(copies[each]));
  }
  if (factor_ == 1 && most != 1 && counts_in_steps_of(most)) factor_ = most;
  for (const auto& [each, headers] : copies) {
    if (std::ssize(headers) != factor_) continue;
    for (std::int64_t phase = 0; phase < factor_; ++phase) inner_phases_[headers[phase]] = phase;
  }
}

// This tells an unrolled loop from one around a short loop that was unrolled whole.
bool Unrolling::counts_in_steps_of(std::int64_t step) const {
  bool is_found = false;
  for (const Value& value : graph_.values) {
    if (!(value.is(isa::Effect::Kind::add) || value.is(isa::Effect::Kind::subtract)) ||
        value.inputs[1] || !graph_.code.blocks[value.block].is_direct())
      continue;
    const std::int64_t amount = std::abs(value.effect->constant);
    if (amount == 1 && value.cycle) return false;
    is_found |= amount == step;
  }
  return is_found;
}

Unrolling::Phase Unrolling::phase_of_inner(InstructionId id) const {
  if (!id) return {};
  const auto found =
      inner_phases_.find(graph_.code.blocks[graph_.code.instructions[id].block].loop);
  return found != inner_phases_.end() ? Phase(found->second) : std::nullopt;
}

// Compilers move any vector with the shortest instruction, so the arithmetic beside it knows best.
std::int64_t Unrolling::element_bytes_of(ValueId access) const {
  const Value& start = graph_[access];
  if (start.effect->is_scattered) return start.effect->element_bytes;

  const bool is_store = start.is(isa::Effect::Kind::store);
  constexpr std::size_t most_visits = 64;
  std::vector<ValueId> queue = is_store ? std::vector{start.inputs[1]} : start.users;
  for (std::size_t i = 0; i < std::min(queue.size(), most_visits); ++i) {
    if (!queue[i]) continue;
    const Value& value = graph_[queue[i]];
    if (value.computes()) {
      // A load or store of 8 bytes may hold a vector of smaller elements.
      const bool applies = start.effect->is_vector() ||
                           (value.effect->is_vector() && start.effect->bytes == sizeof(Address));
      return applies ? value.effect->element_bytes : start.effect->bytes;
    }
    const std::vector<ValueId>& next = is_store ? value.inputs : value.users;
    if (!value.accesses_memory() && (start.effect->is_vector() || value.copies()))
      queue.insert(queue.end(), next.begin(), next.end());
  }
  return start.effect->element_bytes;
}

std::optional<std::int64_t> Unrolling::factor_of(const Copies& copies) const {
  const std::int64_t step = step_of(instruction_of(copies.front()));
  const Value& first = graph_[copies.front()];
  if (step == 0) {
    // These are scatters, or the stores of a vector loop that was too short to show its stride.
    if (!first.is(isa::Effect::Kind::store) || !first.effect->is_vector() ||
        !(first.effect->is_scattered || inductions_.is_regular(first.address())))
      return {};
    return std::ssize(copies) * first.effect->bytes / element_bytes_of(copies.front());
  }
  std::vector<memory::Copy> places;
  std::int64_t element_bytes = 0;
  for (const ValueId copy : copies) {
    places.push_back({instruction_of(copy).stride->anchor, graph_[copy].effect->bytes});
    if (has_lanes(copy)) element_bytes = element_bytes_of(copy);
  }
  if (element_bytes != 0 && memory::is_dense(places, step))
    return std::max<std::int64_t>(std::abs(step) / element_bytes, 1);
  return element_bytes != 0 ? std::nullopt : std::optional(memory::unrolling_of(places, step));
}

void Unrolling::number_copies(Copies copies, Table<Phase, Value>& phases) const {
  const std::int64_t step = step_of(instruction_of(copies.front()));
  // Copies on different paths through one iteration have the same address.
  const auto position = [&](ValueId id) -> std::int64_t {
    if (step == 0) return id.index;
    const auto anchor = static_cast<std::int64_t>(instruction_of(id).stride->anchor);
    return step < 0 ? -anchor : anchor;
  };
  std::map<std::int64_t, Copies> in_order;
  for (const ValueId copy : copies) in_order[position(copy)].push_back(copy);
  const std::int64_t count = std::ssize(in_order);
  const bool lacks_copies = count < factor_ && !has_lanes(copies.front());
  if (factor_ != 1 && (lacks_copies || (factor_ % count != 0 && count % factor_ != 0))) return;
  std::int64_t rank = 0;
  for (const auto& [at, alike] : in_order) {
    for (const ValueId copy : alike) phases[copy] = rank * factor_ / count;
    ++rank;
  }
}

void Unrolling::spread_phases() {
  std::vector<ValueId> stores;
  std::ranges::copy_if(graph_.stores, std::back_inserter(stores),
                       [&](ValueId id) { return id && phases_[id]; });
  std::ranges::stable_sort(stores, {}, [&](ValueId id) { return phases_[id]; });
  for (const ValueId store : stores) {
    for (std::vector<ValueId> pending{store}; !pending.empty();) {
      const Value& value = graph_[pending.back()];
      pending.pop_back();
      if (value.kind == Value::Kind::carry || value.is(isa::Effect::Kind::load)) continue;
      for (const ValueId input : value.inputs) {
        if (!input || phases_[input]) continue;
        phases_[input] = phases_[store];
        pending.push_back(input);
      }
    }
  }
}

// One load can serve several iterations of the source, also in later ones of the machine.
Unrolling::Phase Unrolling::phase_of_read(ValueId load, bool wants_last) const {
  Phase found;
  for (const auto& [consumer, crossings] : graph_.consumers_of(load)) {
    if (!graph_.code.blocks[graph_[consumer].block].is_direct()) continue;
    if (graph_[consumer].is(isa::Effect::Kind::shuffle) && ranks_[load] && !has_lanes(load))
      return ranks_[load];
    const Phase own = factor_ == 1 ? 0 : phases_[consumer];
    if (!own) continue;
    const std::int64_t phase = *own + crossings * factor_;
    if (!found || (wants_last ? phase > *found : phase < *found)) found = phase;
  }
  return found ? found : ranks_[load];
}

// How many lanes later in its vector the sink's element lies than the source's does in its own.
std::int64_t Unrolling::lanes_between(const MemoryEdge& edge, ValueId source, ValueId sink) const {
  if (!has_lanes(source) && !has_lanes(sink)) return 0;
  const bool source_reads = edge.type == Type::write_after_read;
  const ValueId store = source_reads ? sink : source;
  const ValueId other = source_reads ? source : sink;
  const std::int64_t element = element_bytes_of(store);
  const std::int64_t period = std::abs(step_of(instruction_of(other))) / factor_;
  const auto deinterleaving = edge.type != Type::write_after_write && period != 0
                                  ? deinterleaving_of(graph_, other)
                                  : std::nullopt;
  if (!deinterleaving)
    return edge.shift_bytes / element * (step_of(instruction_of(store)) < 0 ? -1 : 1);

  std::int64_t least = factor_;
  for (std::uint64_t offsets = edge.read_offsets; offsets != 0; offsets &= offsets - 1) {
    const std::int64_t offset = std::countr_zero(offsets);
    if (!deinterleaving->uses(offset)) continue;
    const std::int64_t read_lane =
        (static_cast<std::int64_t>(deinterleaving->start) + offset) / period;
    const std::int64_t written_lane =
        (source_reads ? offset + edge.shift_bytes : offset - edge.shift_bytes) / element;
    least = std::min(least, source_reads ? written_lane - read_lane : read_lane - written_lane);
  }
  return least;
}

Unrolling::Phase Unrolling::phase_of_lane(ValueId store, std::int64_t offset) const {
  const Phase first = phases_[store];
  if (!first || !has_lanes(store)) return first;
  const bool is_backward = step_of(instruction_of(store)) < 0;
  return *first + (is_backward ? graph_[store].effect->bytes - 1 - offset : offset) /
                      element_bytes_of(store);
}

// A shuffled element belongs to the iteration of the store that it feeds. Returns nothing unless
// all that the edge's read has met can be followed that far.
std::optional<std::int64_t> Unrolling::distance_by_lanes(const MemoryEdge& edge, ValueId load,
                                                         ValueId store) const {
  const std::int64_t sign = edge.type == Type::write_after_read ? 1 : -1;
  std::optional<std::int64_t> least;
  bool is_shuffled = false;
  for (std::uint64_t offsets = edge.read_offsets; offsets != 0; offsets &= offsets - 1) {
    const std::int64_t offset = std::countr_zero(offsets);
    const LaneUses uses = uses_of_lane(graph_, load, offset);
    const Phase written = phase_of_lane(store, offset + sign * edge.shift_bytes);
    if (uses.has_other_use || !written) return {};
    is_shuffled |= uses.is_shuffled;
    for (const LaneUses::Store& use : uses.stores) {
      const Phase read = phase_of_lane(use.id, use.offset);
      if (!read) return {};
      const std::int64_t distance = edge.distance * factor_ + sign * (*written - *read);
      if (distance >= 0) least = std::min(distance, least.value_or(distance));
    }
  }
  return is_shuffled ? least : std::nullopt;
}

std::int64_t Unrolling::distance_of(const MemoryEdge& edge) const {
  const bool source_reads = edge.type == Type::write_after_read;
  const bool sink_reads = edge.type == Type::read_after_write;
  const auto access_of = [&](InstructionId id, bool reads) {
    if (!id || !graph_.code.blocks[graph_.code.instructions[id].block].is_direct())
      return ValueId{};
    const ValueId access = reads ? graph_.loads[id] : graph_.stores[id];
    return access && !graph_.has_fixed_address(access) ? access : ValueId{};
  };
  const ValueId source = access_of(edge.source, source_reads);
  const ValueId sink = access_of(edge.sink, sink_reads);
  const std::int64_t least = edge.distance == 0 ? 0 : (edge.distance - 1) * factor_ + 1;
  if (const Phase from = phase_of_inner(edge.source), to = phase_of_inner(edge.sink); from && to)
    return std::max(edge.distance * factor_ + *to - *from, least);
  if (!source || !sink || edge.is_inner) return least;
  // Regular accesses that met in one iteration of the source would also meet across the back edge.
  // If they meet only here, they come from an inner loop that was unrolled whole.
  const auto is_regular_scatter = [&](ValueId id) {
    return edge.type != Type::write_after_write && graph_[id].effect->is_scattered &&
           inductions_.is_regular(graph_[id].address());
  };
  const bool keep_step = step_of(instruction_of(source)) != 0 &&
                         step_of(instruction_of(source)) == step_of(instruction_of(sink));
  if (edge.distance == 0 && (keep_step || is_regular_scatter(source) || is_regular_scatter(sink)))
    return 0;

  const ValueId load = source_reads ? source : sink;
  if (edge.type != Type::write_after_write && graph_[load].effect->is_vector()) {
    if (const auto distance = distance_by_lanes(edge, load, source_reads ? sink : source))
      return std::max(*distance, least);
  }
  const Phase from = source_reads ? phase_of_read(source, true) : phases_[source];
  const Phase to = sink_reads ? phase_of_read(sink, false) : phases_[sink];
  if (!from || !to) return least;
  std::int64_t distance = edge.distance * factor_ + *to - *from;
  if (factor_ != 1) distance += lanes_between(edge, source, sink);
  return std::max<std::int64_t>(distance, edge.distance == 0 ? 0 : 1);
}

std::int64_t Unrolling::distance_of(ValueId store, ValueId consumer, int iterations) const {
  const std::int64_t distance =
      iterations * factor_ + phases_[consumer].value_or(0) - phases_[store].value_or(factor_ - 1);
  return std::max<std::int64_t>(distance, 1);
}

}  // namespace eaves::dependence
