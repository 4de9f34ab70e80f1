// Moves the counters of loops into registers, and picks the loops to align.
//
// A counter in memory costs a short loop several cycles an iteration, since each store has to reach
// the next load. Calls leave the flow network, so a loop in it makes none, and may borrow any
// register that its own blocks do not use. A loop with an induction variable need not count at all:
// the distance that the variable has moved gives the number of iterations.
#include <algorithm>
#include <bit>

#include "engine/optimise/plan.hpp"
#include "flow/loop_nest.hpp"

namespace eaves::engine {
namespace {

// Borrowing a register and giving it back costs about as much as this many counts in memory.
constexpr std::int64_t cost_of_borrowing = 2;
constexpr std::int64_t turns_worth_padding = 4;
constexpr std::int64_t turns_worth_induction = 6;  // it adds four instructions to each entry
constexpr std::uint32_t longest_aligned_loop = 256;

class LoopTuner {
 public:
  explicit LoopTuner(Plan& plan) : plan_(plan), nest_(flow::find_loops(graph())) {
    estimates_.resize(nest_.loops.size());
    count_entries();
  }

  void tune() {
    // Inner loops come later, and so are settled first.
    for (auto index = static_cast<std::uint32_t>(estimates_.size()); index-- > 0;) {
      const flow::LoopId id{index};
      Estimate& estimate = estimates_[id];
      estimate_gain(id, estimate);
      if (const flow::LoopId parent = nest_.loops[id].parent) {
        estimates_[parent].inner_gain += std::max(estimate.gain, estimate.inner_gain);
        estimates_[parent].has_inner_loops = true;
      }
    }
    for (const flow::LoopId id : nest_.loops.ids()) {
      const flow::Loop& loop = nest_.loops[id];
      const Estimate& estimate = estimates_[id];
      if (block(loop.header).borrowed != 0 || estimate.gain == 0 ||
          estimate.gain < estimate.inner_gain || plan_.borrowed.size() > UINT16_MAX)
        continue;
      for (const flow::Node node : loop.nodes)
        block(node).borrowed = static_cast<std::uint16_t>(plan_.borrowed.size());
      plan_.borrowed.push_back(estimate.borrowed);
    }
    for (const flow::LoopId id : nest_.loops.ids()) {
      if (estimates_[id].has_inner_loops) continue;
      consider_inductions(id);
      consider_aligning(id);
    }
  }

 private:
  // What would be gained by borrowing for the whole of a loop, or for its inner loops instead.
  struct Estimate {
    std::int64_t entries = 0;
    BorrowedSet borrowed;
    std::int64_t gain = 0;
    std::int64_t inner_gain = 0;
    bool has_inner_loops = false;
  };

  struct Candidate {
    Counter counter;
    std::int64_t weight;
    bool needs_scratch;
  };

  Block& block(flow::Node node) { return plan_.blocks[BlockId{node}]; }

  [[nodiscard]] flow::Graph graph() const {
    flow::Graph graph;
    for (const BlockId id : plan_.blocks.ids()) {
      std::vector<flow::Node>& successors = graph.successors.emplace_back();
      for (const Edge& edge : plan_.blocks[id].edges)
        if (edge.block && edge.weight > 0) successors.push_back(edge.block.index);
      const std::optional<Edge>& entry = plan_.blocks[id].entry;
      if (entry && entry->weight > 0) graph.entries.push_back(id.index);
    }
    return graph;
  }

  void count_entries() {
    const auto enter = [&](const Edge& edge, std::optional<flow::Node> from) {
      for (flow::LoopId loop = nest_.innermost[edge.block.index];
           loop && !(from && nest_.contains(loop, *from)); loop = nest_.loops[loop].parent)
        estimates_[loop].entries += edge.weight;
    };
    for (const BlockId id : plan_.blocks.ids()) {
      if (const std::optional<Edge>& entry = plan_.blocks[id].entry) enter(*entry, std::nullopt);
      for (const Edge& edge : plan_.blocks[id].edges)
        if (edge.block) enter(edge, id.index);
    }
  }

  void estimate_gain(flow::LoopId loop, Estimate& estimate) {
    RegisterSet used = only(rsp);
    std::vector<Candidate> candidates;
    for (const flow::Node node : nest_.loops[loop].nodes) {
      const Block& member = block(node);
      used |= member.used;
      if (member.counter != 0) candidates.push_back({member.counter, member.weight, false});
      for (const Edge& edge : member.edges)
        if (edge.counter != 0 && edge.block && nest_.contains(loop, edge.block.index))
          candidates.push_back({edge.counter, edge.weight, false});
      for (const ValueProbeGroup& group : member.value_probes)
        if (group.probe.kind <= x86::ValueProbe::Kind::mmx_sign_bits)
          candidates.push_back({group.counter, 2 * member.weight, true});
    }
    std::ranges::stable_sort(candidates, std::greater{}, &Candidate::weight);

    const auto borrow = [&](Counter counter) {
      estimate.borrowed.push_back({take_unused(used), counter});
      estimate.gain -= cost_of_borrowing * estimate.entries;
    };
    bool has_scratch = false;
    for (const Candidate& candidate : candidates) {
      const int needed = candidate.needs_scratch && !has_scratch ? 2 : 1;
      if (std::popcount(used) + needed > int{register_count} ||
          candidate.weight <= needed * cost_of_borrowing * estimate.entries)
        continue;
      if (needed == 2) borrow(0);
      has_scratch |= candidate.needs_scratch;
      borrow(candidate.counter);
      estimate.gain += candidate.weight;
    }
  }

  // Finds an induction variable of the block `member` that no other block of the loop changes.
  std::optional<Induction> induction_in(const flow::Loop& loop, flow::Node member) {
    RegisterSet changed = 0;
    for (const flow::Node node : loop.nodes)
      if (node != member) changed |= block(node).changed;
    for (const Induction& induction : block(member).inductions)
      if ((changed & only(induction.reg)) == 0) return induction;
    return std::nullopt;
  }

  // Lets induction variables count the loop's blocks. The loop then gets its own copy of the set of
  // borrowed registers, which names those variables.
  void consider_inductions(flow::LoopId id) {
    const flow::Loop& loop = nest_.loops[id];
    if (plan_.borrowed.size() > UINT16_MAX) return;
    BorrowedSet borrowed = plan_.borrowed[block(loop.header).borrowed];
    for (const flow::Node node : loop.nodes) {
      Block& member = block(node);
      const auto borrowing =
          std::ranges::find(borrowed, member.counter, &BorrowedRegister::counter);
      if (member.counter == 0 || borrowing == borrowed.end() ||
          member.weight < turns_worth_induction * estimates_[id].entries)
        continue;
      member.counted_by = induction_in(loop, node);
      if (member.counted_by) borrowing->induction = member.counted_by->reg;
    }
    if (std::ranges::none_of(borrowed, [](const BorrowedRegister& borrowing) {
          return borrowing.induction.has_value();
        }))
      return;
    for (const flow::Node node : loop.nodes)
      block(node).borrowed = static_cast<std::uint16_t>(plan_.borrowed.size());
    plan_.borrowed.push_back(std::move(borrowed));
  }

  void consider_aligning(flow::LoopId id) {
    constexpr std::uint32_t counter_bytes = 4;
    constexpr std::uint32_t popcount_bytes = 12;
    constexpr std::uint32_t longer_branch_bytes = 4;
    const flow::Loop& loop = nest_.loops[id];
    if (block(loop.header).weight < turns_worth_padding * estimates_[id].entries) return;
    std::uint32_t bytes = 0;
    for (flow::Node node = loop.nodes.front(); node <= loop.nodes.back(); ++node) {
      const Block& member = block(node);
      bytes += member.steps.back().end() - member.address() +
               (member.counter != 0 && !member.counted_by ? counter_bytes : 0) +
               member.value_probes.size() * popcount_bytes +
               (node != loop.nodes.back() ? longer_branch_bytes : 0);
      if (bytes > longest_aligned_loop) return;
    }
    block(loop.nodes.front()).loop_bytes = bytes;
  }

  Plan& plan_;
  flow::LoopNest nest_;
  Table<Estimate, flow::Loop> estimates_;
};

}  // namespace

void tune_loops(Plan& plan) { LoopTuner(plan).tune(); }

}  // namespace eaves::engine
