#include "dependence/value_graph.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <unordered_set>

#include "base/index.hpp"
#include "flow/loop_nest.hpp"

namespace eaves::dependence {
namespace {

using isa::Place;
using Op = isa::Effect::Kind;
using Definitions = std::array<ValueId, isa::place::count>;

// Makes the values of effects, and a phi wherever a block reads a register that it has not written.
class RegisterLinker {
 public:
  explicit RegisterLinker(ValueGraph& graph)
      : graph_(graph),
        code_(graph.code),
        at_end_(code_.blocks.size()),
        at_start_(code_.blocks.size()) {}

  void run() {
    for (const InstructionId id : code_.instructions.ids()) {
      for (const isa::Effect& effect : code_.instructions[id].effects) add_effect(id, effect);
    }
    for (Place place = 0; place < isa::place::first_mask; ++place) {
      if ((code_.named >> place & 1) != 0) at_start(BlockId{0}, place);
    }
    while (!unfilled_.empty()) {
      const auto [phi, place] = unfilled_.back();
      unfilled_.pop_back();
      fill(phi, place);
    }
    remove_trivial_phis();
  }

 private:
  void add_effect(InstructionId id, const isa::Effect& effect) {
    const BlockId block = code_.instructions[id].block;
    Value value{.effect = &effect, .instruction = id, .block = block};
    for (const Place place : effect.inputs)
      value.inputs.push_back(place == isa::place::none ? ValueId{} : at_end(block, place));
    const ValueId made = graph_.values.add(std::move(value));
    if (effect.filler != isa::place::none && at_end_[block][effect.filler])
      graph_.values[at_end_[block][effect.filler]].fills.push_back(made);
    if (effect.output != isa::place::none) at_end_[block][effect.output] = made;
    if (effect.kind == Op::load) graph_.loads[id] = made;
    if (effect.kind == Op::store) graph_.stores[id] = made;
  }

  ValueId at_end(BlockId block, Place place) {
    return at_end_[block][place] ? at_end_[block][place] : at_start(block, place);
  }

  ValueId at_start(BlockId block, Place place) {
    ValueId& phi = at_start_[block][place];
    if (phi) return phi;
    const bool is_header = block.index == 0;
    phi = graph_.values.add({.kind = is_header ? Value::Kind::carry : Value::Kind::phi,
                             .block = block,
                             .place = place,
                             .is_inner_carry = !is_header && code_.blocks[block].loop == block});
    unfilled_.emplace_back(phi, place);
    return phi;
  }

  void fill(ValueId phi, Place place) {
    const Block& block = code_.blocks[graph_[phi].block];
    const bool is_restored = block.call && (code_.callee_saved >> place & 1) != 0;
    for (const BlockId from : is_restored ? std::vector{block.call} : block.predecessors) {
      const ValueId input = at_end(from, place);
      graph_.values[phi].inputs.push_back(input);
      graph_.values[phi].arrives_from.push_back(from);
    }
  }

  // A phi whose inputs are one value, or that and itself, stands for that value.
  void remove_trivial_phis() {
    Table<ValueId, Value> replaced(graph_.values.size());
    const auto resolve = [&](ValueId& id) {
      while (id && replaced[id]) {
        if (replaced[replaced[id]]) replaced[id] = replaced[replaced[id]];
        id = replaced[id];
      }
    };
    // In the order of their blocks, a pass resolves all but what comes over a back edge.
    std::vector<ValueId> phis;
    for (const ValueId id : graph_.values.ids()) {
      if (graph_[id].kind == Value::Kind::phi) phis.push_back(id);
    }
    std::ranges::stable_sort(phis, {}, [&](ValueId id) { return graph_[id].block; });
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (const ValueId id : phis) {
        Value& value = graph_.values[id];
        if (replaced[id]) continue;
        ValueId only;
        bool is_trivial = true;
        for (ValueId& input : value.inputs) {
          resolve(input);
          if (input == id) continue;
          is_trivial = is_trivial && (!only || only == input);
          only = input;
        }
        if (!is_trivial || !only) continue;
        replaced[id] = only;
        value.inputs.clear();
        has_changed = true;
      }
    }
    for (Value& value : graph_.values) std::ranges::for_each(value.inputs, resolve);
  }

  ValueGraph& graph_;
  const LoopCode& code_;
  Table<Definitions, Block> at_end_;
  Table<Definitions, Block> at_start_;
  std::vector<std::pair<ValueId, Place>> unfilled_;
};

Value& stored_for(ValueGraph& graph, ValueId load) {
  if (!graph[load].inputs[1]) {
    const ValueId phi = graph.values.add({.kind = Value::Kind::phi, .block = graph[load].block});
    graph.values[load].inputs[1] = phi;
  }
  return graph.values[graph[load].inputs[1]];
}

void link_memory(ValueGraph& graph) {
  for (const EdgeId id : graph.code.edges.ids()) {
    const MemoryEdge& edge = graph.code.edges[id];
    const ValueId load = edge.sink ? graph.loads[edge.sink] : ValueId{};
    if (edge.type != Type::read_after_write || !load) continue;
    ValueId stored = edge.source ? graph.stores[edge.source] : ValueId{};
    if (!stored) {
      graph.values[load].is_foreign = true;
      continue;
    }
    if (edge.distance != 0) {
      stored = graph.values.add({.kind = Value::Kind::carry,
                                 .block = BlockId{0},
                                 .inputs = {stored},
                                 .edge = id,
                                 .is_conditional = edge.skips});
    }
    Value& phi = stored_for(graph, load);
    if (std::ranges::count(phi.inputs, stored) == 0) phi.inputs.push_back(stored);
    phi.is_inner_carry |= edge.is_inner;
    phi.is_conditional |= edge.is_inner && edge.skips;
  }
}

// A path that ran, but not while it was watched, may spill a value and reload it.
void link_unwatched_spills(ValueGraph& graph) {
  const auto slot_of = [&](ValueId access) {
    const Value& address = graph[graph[access].address()];
    const bool is_slot = address.effect->is_in_frame && !address.inputs[1];
    return is_slot ? std::optional(std::pair(graph.code.blocks[address.block].frame,
                                             address.effect->constant))
                   : std::nullopt;
  };
  std::multimap<std::pair<std::uint32_t, std::int64_t>, ValueId> spills;
  for (const ValueId store : graph.stores) {
    if (!store || graph.code.instructions[graph[store].instruction].is_watched) continue;
    if (const auto slot = slot_of(store)) spills.emplace(*slot, store);
  }
  for (const ValueId load : graph.loads) {
    const auto slot = load && !graph[load].inputs[1] ? slot_of(load) : std::nullopt;
    if (!slot) continue;
    for (auto [spill, end] = spills.equal_range(*slot); spill != end; ++spill)
      stored_for(graph, load).inputs.push_back(spill->second);
  }
}

void find_cycles(ValueGraph& graph) {
  flow::Graph uses{std::vector<std::vector<flow::Node>>(graph.values.size())};
  for (const ValueId id : graph.values.ids()) {
    for (const ValueId input : graph[id].inputs) {
      if (!input) continue;
      graph.values[input].users.push_back(id);
      uses.successors[input.index].push_back(id.index);
    }
    if (graph[id].kind == Value::Kind::carry) graph.carries.push_back(id);
  }
  graph.cycles.resize(graph.values.size());
  for (const flow::Loop& component : flow::find_loops(uses, 1).loops) {
    const ValueId first{component.nodes.front()};
    for (const flow::Node node : component.nodes) {
      graph.values[ValueId{node}].cycle = first;
      graph.cycles[first].push_back(ValueId{node});
    }
  }
}

// The values of effects come in order, so their inputs have numbers already or are phis.
void number_values(ValueGraph& graph) {
  const auto mix = [](std::uint64_t hash, std::uint64_t word) {
    return std::uint64_t{hash_of(hash, word)} << 32 | hash_of(word, hash, 1);
  };
  for (const ValueId id : graph.values.ids()) {
    // All loads of what one store carries read the same.
    const Value& value = graph[id];
    graph.values[id].number = value.edge ? mix(1, value.inputs[0].index) : mix(0, id.index);
  }
  for (const ValueId id : graph.values.ids()) {
    Value& value = graph.values[id];
    const auto is_input = [](ValueId input) { return bool{input}; };
    if (value.effect == nullptr ||
        (value.is(Op::other) && std::ranges::none_of(value.inputs, is_input)))
      continue;
    if (const ValueId source = graph.source_of(id); source != id) {
      value.number = graph[source].number;
      continue;
    }
    std::uint64_t hash =
        mix(static_cast<std::uint64_t>(value.effect->kind), value.effect->constant);
    if (value.is(Op::load)) hash = 0;
    if (!value.is(Op::load) && !value.is(Op::constant)) hash = mix(hash, value.effect->opcode);
    for (const ValueId input :
         std::span(value.inputs).first(value.is(Op::load) ? 1 : value.inputs.size()))
      hash = mix(hash, input ? graph[input].number : 0);
    value.number = hash;
  }
}

bool changes_by_itself(const ValueGraph& graph, const Value& value) {
  if (value.effect == nullptr) {
    std::set<std::int64_t> constants;
    for (const ValueId input : value.inputs) {
      const Value& source = graph[graph.source_of(input)];
      if (source.is(Op::constant)) constants.insert(source.effect->constant);
    }
    return constants.size() > 1;
  }
  if (value.is(Op::other) && std::ranges::none_of(value.inputs, &ValueId::operator bool))
    return true;
  return value.is_foreign || (value.cycle && !value.copies());
}

void find_variation(ValueGraph& graph) {
  Marks varies(graph.values.size());
  for (const ValueId id : graph.values.ids()) varies[id] = changes_by_itself(graph, graph[id]);
  graph.spread(varies);
  // An inner loop's index is the same in each iteration of this loop, unless a carry reaches it.
  Marks moves(graph.values.size());
  for (const ValueId id : graph.carries) moves[id] = varies[id];
  graph.spread(moves);
  for (const ValueId id : graph.values.ids()) {
    graph.values[id].varies = varies[id] != 0;
    graph.values[id].moves = moves[id] != 0;
  }
}

}  // namespace

ValueGraph::ValueGraph(const LoopCode& code)
    : code(code), loads(code.instructions.size()), stores(code.instructions.size()) {
  RegisterLinker(*this).run();
  link_memory(*this);
  link_unwatched_spills(*this);
  find_cycles(*this);
  number_values(*this);
  find_variation(*this);
}

ValueId ValueGraph::source_of(ValueId id) const {
  constexpr int longest_chain = 64;
  for (int step = 0; step < longest_chain; ++step) {
    const Value& value = values[id];
    if (!value.copies() || value.kind == Value::Kind::carry) break;
    const std::span<const ValueId> inputs = value.copied();
    if (inputs.empty() || !inputs[0] || (value.effect == nullptr && inputs.size() > 1)) break;
    id = inputs[0];
  }
  return id;
}

std::vector<ValueId> ValueGraph::origins_of(ValueId id, std::vector<ValueId>* seen) const {
  std::vector<ValueId> origins;
  std::vector<ValueId> queue{id};
  std::unordered_set<ValueId> known;
  for (std::size_t i = 0; i < queue.size(); ++i) {
    const Value& value = values[queue[i]];
    if (!value.copies() || (value.is(Op::load) && !value.inputs[1])) {
      origins.push_back(queue[i]);
      continue;
    }
    for (const ValueId input : value.copied()) {
      if (input && known.insert(input).second) queue.push_back(input);
    }
  }
  if (seen != nullptr) seen->assign(queue.begin() + 1, queue.end());
  return origins;
}

std::vector<std::pair<ValueId, int>> ValueGraph::consumers_of(ValueId id) const {
  std::vector<std::pair<ValueId, int>> consumers;
  std::vector<std::pair<ValueId, int>> queue{{id, 0}};
  std::unordered_set<ValueId> known;
  // A value can pass thousands of phis in generated code, and its first consumers then tell enough.
  constexpr std::size_t most_copies = 512;
  for (std::size_t i = 0; i < std::min(queue.size(), most_copies); ++i) {
    const auto [from, crossings] = queue[i];
    for (const ValueId user : values[from].users) {
      if (!known.insert(user).second) continue;
      const Value& value = values[user];
      const bool is_spill = value.is(Op::store) && has_fixed_address(user);
      if (!value.copies() || value.address() == from || (value.is(Op::store) && !is_spill)) {
        consumers.emplace_back(user, crossings);
      } else {
        queue.emplace_back(user, crossings + (value.kind == Value::Kind::carry ? 1 : 0));
      }
    }
  }
  return consumers;
}

void ValueGraph::spread(Marks& marks) const {
  std::vector<ValueId> pending;
  for (const ValueId id : values.ids()) {
    if (marks[id] != 0) pending.push_back(id);
  }
  while (!pending.empty()) {
    const ValueId id = pending.back();
    pending.pop_back();
    for (const ValueId user : values[id].users) {
      if (std::exchange(marks[user], 1) == 0) pending.push_back(user);
    }
  }
}

}  // namespace eaves::dependence
