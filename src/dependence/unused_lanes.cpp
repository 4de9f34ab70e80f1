#include "dependence/unused_lanes.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <set>

namespace eaves::dependence {
namespace {

// Some loads, and the one vector that shuffles make of them.
struct Extraction {
  std::set<ValueId> loads;
  ValueId result;
  std::uint64_t element_bytes = 0;
};

std::optional<Extraction> extraction_from(const ValueGraph& graph, ValueId load) {
  using Op = isa::Effect::Kind;
  Extraction found;
  std::vector<ValueId> members{load};
  const auto add = [&](ValueId id) {
    if (std::ranges::count(members, id) == 0) members.push_back(id);
  };
  constexpr std::size_t most_members = 32;
  for (std::size_t i = 0; i < members.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    const ValueId id = members[i];
    if (members.size() > most_members) return {};
    if (graph[id].is(Op::load)) found.loads.insert(id);
    for (const ValueId input : graph[id].inputs) {
      if (graph[id].is(Op::load) || !input || !graph[input].varies) continue;
      ValueId source = input;
      while (graph[source].is(Op::move) && graph[source].inputs[0])
        source = graph[source].inputs[0];
      if (!graph[source].is(Op::load) && !graph[source].is(Op::shuffle)) return {};
      add(source);
    }
    for (const auto& [consumer, crossings] : graph.consumers_of(id)) {
      if (graph[consumer].is(Op::shuffle)) {
        add(consumer);
      } else if ((found.result && found.result != id) || !graph[id].is(Op::shuffle)) {
        return {};
      } else {
        found.result = id;
        found.element_bytes =
            graph[graph[consumer].computes() ? consumer : id].effect->element_bytes;
      }
    }
  }
  return found.result && found.loads.size() > 1 ? std::optional(found) : std::nullopt;
}

}  // namespace

bool Deinterleaving::uses(std::uint64_t offset) const {
  for (std::uint64_t period = shortest_period; period <= longest_period; period += element_bytes) {
    if ((start + offset) % period >= element_bytes) return false;
  }
  return true;
}

std::optional<Deinterleaving> deinterleaving_of(const ValueGraph& graph, ValueId load) {
  const std::optional<Extraction> extraction =
      load && graph[load].effect->is_vector() ? extraction_from(graph, load) : std::nullopt;
  if (!extraction) return {};
  const auto address_of = [&](ValueId id) {
    return graph.code.instructions[graph[id].instruction].last_address;
  };
  Address begin = UINT64_MAX;
  Address end = 0;
  Address loaded = 0;
  for (const ValueId each : extraction->loads) {
    begin = std::min(begin, address_of(each));
    end = std::max(end, address_of(each) + graph[each].effect->bytes);
    loaded += graph[each].effect->bytes;
  }
  const std::uint64_t element = extraction->element_bytes;
  const std::uint64_t lanes = graph[extraction->result].effect->bytes / element;
  if (end - begin != loaded || lanes < 2 || loaded <= lanes * element) return {};
  return Deinterleaving{address_of(load) - begin, element,
                        (loaded / element + lanes - 1) / lanes * element,
                        (loaded / element - 1) / (lanes - 1) * element};
}

bool is_through_unused_lanes(const ValueGraph& graph, const MemoryEdge& edge) {
  const InstructionId reader = edge.type == Type::write_after_read ? edge.source : edge.sink;
  if (edge.type == Type::write_after_write || !reader) return false;
  const std::optional<Deinterleaving> deinterleaving =
      deinterleaving_of(graph, graph.loads[reader]);
  if (!deinterleaving) return false;
  for (std::uint64_t offsets = edge.read_offsets; offsets != 0; offsets &= offsets - 1) {
    if (deinterleaving->uses(std::countr_zero(offsets))) return false;
  }
  return true;
}

}  // namespace eaves::dependence
