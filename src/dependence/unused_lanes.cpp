#include "dependence/unused_lanes.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <set>
#include <utility>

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

// Follows one part of a vector forwards.
class LaneFollower {
 public:
  explicit LaneFollower(const ValueGraph& graph) : graph_(graph) {}

  LaneUses follow(ValueId load, unsigned first_part) && {
    constexpr std::size_t most_visits = 256;
    reach(load, first_part);
    while (!pending_.empty() && reached_.size() < most_visits) {
      const auto [id, part] = pending_.back();
      pending_.pop_back();
      for (const ValueId user : graph_[id].users) pass(id, part, user);
      for (const ValueId user : graph_[id].fills) pass_route(part, user);
    }
    uses_.has_other_use |= !pending_.empty();
    return std::move(uses_);
  }

 private:
  using Op = isa::Effect::Kind;

  void reach(ValueId id, unsigned part) {
    if (reached_.emplace(id, part).second) pending_.emplace_back(id, part);
  }

  void pass(ValueId from, unsigned part, ValueId to) {
    const Value& user = graph_[to];
    const unsigned offset = part * isa::Route::part_bytes;
    if (user.effect != nullptr && user.effect->route) {
      if (user.inputs[0] == from && user.effect->filler == isa::place::none) pass_route(part, to);
      if (user.inputs[user.inputs[1] ? 1 : 0] == from) pass_route(isa::Route::parts + part, to);
    } else if (user.is(Op::store) && user.inputs[1] == from && !graph_.has_fixed_address(to)) {
      if (offset < user.effect->bytes) uses_.stores.push_back({to, offset});
    } else if (works_by_lane(user) || (user.kind == Value::Kind::phi && !user.is_inner_carry)) {
      reach(to, part);
    } else {
      uses_.has_other_use = true;
      uses_.meets_any_shuffle |= user.is(Op::shuffle);
    }
  }

  void pass_route(unsigned source, ValueId to) {
    const std::optional<isa::Route>& route = graph_[to].effect->route;
    if (!route) return reach(to, source);
    for (unsigned part = 0; part < isa::Route::parts; ++part) {
      if (route->from[part] != source) continue;
      uses_.is_shuffled |= source % isa::Route::parts != part;
      reach(to, part);
    }
  }

  static bool works_by_lane(const Value& value) {
    return value.is(Op::add) || value.is(Op::subtract) || value.is(Op::multiply) ||
           value.is(Op::minimum) || value.is(Op::maximum) || value.is(Op::bit_and) ||
           value.is(Op::bit_or) || value.is(Op::bit_xor);
  }

  const ValueGraph& graph_;
  LaneUses uses_;
  std::set<std::pair<ValueId, unsigned>> reached_;
  std::vector<std::pair<ValueId, unsigned>> pending_;
};

}  // namespace

LaneUses uses_of_lane(const ValueGraph& graph, ValueId load, std::uint64_t offset) {
  return LaneFollower(graph).follow(load, static_cast<unsigned>(offset / isa::Route::part_bytes));
}

bool has_used_lane(const ValueGraph& graph, ValueId vector) {
  for (unsigned part = 0; part < isa::Route::parts; ++part) {
    if (!LaneFollower(graph).follow(vector, part).is_unused()) return true;
  }
  return false;
}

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
  const ValueId load = graph.loads[reader];
  if (!load || !graph[load].effect->is_vector() || graph[load].effect->is_scattered) return false;
  const std::optional<Deinterleaving> deinterleaving = deinterleaving_of(graph, load);
  for (std::uint64_t offsets = edge.read_offsets; offsets != 0; offsets &= offsets - 1) {
    const auto offset = static_cast<std::uint64_t>(std::countr_zero(offsets));
    const LaneUses uses = uses_of_lane(graph, load, offset);
    if (uses.meets_any_shuffle && deinterleaving ? deinterleaving->uses(offset) : !uses.is_unused())
      return false;
  }
  // A load that nothing in the loop uses is there for the code after it.
  return has_used_lane(graph, load);
}

}  // namespace eaves::dependence
