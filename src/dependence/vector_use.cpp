#include "dependence/vector_use.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace eaves::dependence {
namespace {

// For a value that fills one lane, its bytes; otherwise 0.
Table<std::uint8_t, Value> scalar_bytes_of(const ValueGraph& graph) {
  using enum isa::Effect::Kind;
  Table<std::uint8_t, Value> bytes(graph.values.size());
  // The second pass brings the widths over the back edge.
  for (int pass = 0; pass < 2; ++pass) {
    for (const ValueId id : graph.values.ids()) {
      const Value& value = graph[id];
      if (value.effect != nullptr && !value.effect->is_vector()) {
        bytes[id] = value.effect->bytes;
      } else if (!value.is(shuffle) && !value.is(load)) {
        for (const ValueId input : value.is(store) ? value.copied() : value.inputs) {
          if (input && graph[input].varies) bytes[id] = std::max(bytes[id], bytes[input]);
        }
      }
    }
  }
  return bytes;
}

bool works_on_data(const ValueGraph& graph, const Inductions& inductions, ValueId id) {
  using enum isa::Effect::Kind;
  const Value& value = graph[id];
  if (value.effect == nullptr || !value.varies) return false;
  if (value.is(store)) return !graph.has_fixed_address(id);
  if (value.copies() || value.is(shuffle) || value.is(address) || value.is(branch) ||
      value.is(compare))
    return false;
  return !inductions.is_regular(id) || value.effect->is_float || value.effect->is_vector();
}

// Whether the address may be anywhere, for all that the compiler knew.
bool has_pointer(const ValueGraph& graph, ValueId address) {
  std::vector<ValueId> queue{address};
  std::unordered_set<ValueId> known;
  for (std::size_t i = 0; i < queue.size(); ++i) {
    const Value& value = graph[queue[i]];
    if (value.is(isa::Effect::Kind::load)) {
      if (value.effect->bytes == sizeof(Address)) return true;
      continue;
    }
    if (value.kind == Value::Kind::carry && !value.edge) {
      const Entry::Origin origin = graph.code.entry_of(value.place).origin;
      if (origin == Entry::Origin::unknown || origin == Entry::Origin::load) return true;
    }
    for (const ValueId input : value.inputs) {
      if (input && known.insert(input).second) queue.push_back(input);
    }
  }
  return false;
}

}  // namespace

VectorUse vector_use_of(const ValueGraph& graph, const Inductions& inductions) {
  const Table<std::uint8_t, Value> scalar_bytes = scalar_bytes_of(graph);
  VectorUse arithmetic;
  VectorUse stores;
  InstructionId counted;
  for (const ValueId id : graph.values.ids()) {
    const Value& value = graph[id];
    const Block& block = graph.code.blocks[value.block];
    if (!block.is_direct() || value.instruction == counted || !works_on_data(graph, inductions, id))
      continue;
    counted = value.instruction;
    const double active =
        graph.code.instructions[counted].active_lanes * static_cast<double>(block.executions);
    const int bytes = scalar_bytes[id] != 0 ? scalar_bytes[id] : value.effect->bytes;
    const int lanes = scalar_bytes[id] != 0 && !value.computes()
                          ? 1
                          : std::max(bytes / value.effect->element_bytes, 1);
    (value.accesses_memory() ? stores : arithmetic) +=
        {block.executions, lanes > 1 ? block.executions : 0, std::llround(active * lanes),
         std::llround(active * bytes)};
  }
  return arithmetic.instructions != 0 ? arithmetic : stores;
}

Obstacles obstacles_of(const ValueGraph& graph, const Inductions& inductions) {
  using enum isa::Effect::Kind;
  Obstacles obstacles;
  for (const Block& block : graph.code.blocks) obstacles.calls |= block.is_direct() && block.calls;
  int accesses = 0;
  bool stores = false;
  bool uses_pointer = false;
  for (const ValueId id : graph.values.ids()) {
    const Value& value = graph[id];
    const Block& block = graph.code.blocks[value.block];
    if (!block.is_direct()) continue;
    if (value.is(branch) && !inductions.is_regular(id)) {
      obstacles.diverges |= block.forks;
      obstacles.exits_early |= block.leaves_loop;
    }
    if (!value.accesses_memory() || graph[value.address()].effect->is_in_frame) continue;
    ++accesses;
    stores |= value.is(store);
    uses_pointer = uses_pointer || has_pointer(graph, value.address());
  }
  obstacles.may_alias = stores && uses_pointer && accesses > 1;
  return obstacles;
}

}  // namespace eaves::dependence
