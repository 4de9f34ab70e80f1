#include "engine/code/nest.hpp"

#include <algorithm>

namespace eaves::engine {
namespace {

// An instruction after which control may not simply go on.
struct Turn {
  Address end;
  Address target;  // 0 unless it is a direct jump or branch
  bool falls_through;
  bool is_switch;
};

struct Outline {
  std::vector<Address> starts;
  std::vector<Turn> turns;
};

// Compilers put no data among x86 code, so it can be read from end to end.
Outline read_outline(Range code, const SimpleForms& simple_forms) {
  Outline outline;
  bool is_reached = false;  // by falling through; the padding after a jump is not
  for (Address at = code.begin; at < code.end;) {
    if (const auto form =
            is_reached ? simple_forms.find({pointer_to(at), code.end - at}) : std::nullopt) {
      at += form->length;
      continue;
    }
    const std::optional<Step> step = read_step(at, code.end);
    if (!step) break;
    if (!is_reached && (step->info().mnemonic != ZYDIS_MNEMONIC_NOP || at == code.begin)) {
      outline.starts.push_back(at);
      is_reached = true;
    }
    at = step->end();
    const bool is_branch = step->kind == Step::Kind::branch;
    const bool is_jump = step->kind == Step::Kind::jump;
    if (!is_branch && !is_jump && step->kind != Step::Kind::ret) continue;
    const Address target = step->instruction.target().value_or(0);
    outline.turns.push_back({at, code.holds(target) ? target : 0, is_branch, is_jump && !target});
    if (code.holds(target)) outline.starts.push_back(target);
    if (is_branch) outline.starts.push_back(at);
    is_reached = is_branch;
  }
  std::ranges::sort(outline.starts);
  outline.starts.erase(std::unique(outline.starts.begin(), outline.starts.end()),
                       outline.starts.end());
  return outline;
}

flow::Node block_holding(const std::vector<Address>& starts, Address address) {
  return static_cast<flow::Node>(std::ranges::upper_bound(starts, address) - starts.begin() - 1);
}

// Jump tables are not read: a last node leads from every indirect jump to every block that nothing
// else leads to.
flow::Graph graph_of(const Outline& outline) {
  const auto cases = static_cast<flow::Node>(outline.starts.size());
  flow::Graph graph{std::vector<std::vector<flow::Node>>(cases + 1), {0}};
  for (flow::Node node = 0; node + 1 < cases; ++node) graph.successors[node] = {node + 1};
  for (const Turn& turn : outline.turns) {
    auto& successors = graph.successors[block_holding(outline.starts, turn.end - 1)];
    if (!turn.falls_through) successors.clear();
    if (turn.target != 0) successors.push_back(block_holding(outline.starts, turn.target));
    if (turn.is_switch) successors.push_back(cases);
  }
  std::vector<bool> is_reached(cases + 1);
  for (const auto& successors : graph.successors)
    for (const flow::Node node : successors) is_reached[node] = true;
  for (flow::Node node = 1; node < cases; ++node) {
    if (is_reached[node]) continue;
    // Without a switch it is a landing pad, or the way back from a cold part: no way into a loop.
    if (is_reached[cases])
      graph.successors[cases].push_back(node);
    else
      graph.successors[node].clear();
  }
  return graph;
}

}  // namespace

Nest::Nest(Range code, const SimpleForms& simple_forms) {
  Outline outline = read_outline(code, simple_forms);
  if (outline.turns.empty()) return;
  nest_ = flow::find_loops(graph_of(outline));
  if (!nest_.loops.empty()) starts_ = std::move(outline.starts);
}

flow::LoopId Nest::loop_at(Address instruction) const {
  if (starts_.empty() || instruction < starts_.front()) return {};
  return nest_.innermost[block_holding(starts_, instruction)];
}

bool Nest::holds(flow::LoopId loop, Address instruction) const {
  return instruction >= starts_.front() &&
         nest_.contains(loop, block_holding(starts_, instruction));
}

}  // namespace eaves::engine
