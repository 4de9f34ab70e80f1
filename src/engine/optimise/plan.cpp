#include "engine/optimise/plan.hpp"

#include <algorithm>
#include <set>

#include "engine/engine.hpp"
#include "engine/optimise/edge_counts.hpp"

namespace eaves::engine {
namespace {

using capture::Arrival;

class Planner {
 public:
  Planner(Engine& engine, Thread& thread, Context& context)
      : engine_(engine), thread_(thread), context_(context), routine_(*context.routine) {}

  std::optional<Plan> make() {
    edge_counts_ = plan_.earlier = optimised_edge_counts(context_, thread_);
    for (const auto& [move, count] :
         baseline_edge_counts(context_, thread_, plan_.baseline_arrivals))
      edge_counts_[move] += count;
    for (const auto& [move, weight] : edge_counts_) plan_.earlier.try_emplace(move, 0);
    find_leaders();
    for (const auto& [address, id] : leaders_)
      if (!read_block(address)) return std::nullopt;
    if (plan_.blocks.empty()) return std::nullopt;
    returns_ = std::ranges::count(plan_.blocks, Step::Kind::ret,
                                  [](const Block& block) { return block.steps.back().kind; });
    shadow_calls_ = count_shadow_calls();
    for (Block& block : plan_.blocks) add_edges(block);
    add_entries();
    weigh_blocks();
    add_continuations();
    if (context_.cold) place_fuel();
    return std::move(plan_);
  }

 private:
  // A thread can be stopped anywhere, so the place where it resumed is no reason to split a block.
  static bool is_entry(const Link& link) { return !link.follows_stop(); }

  void find_leaders() {
    const auto lead = [&](Address address) {
      if (routine_.basic_block_at(address) != nullptr) leaders_[address];
    };
    for (const auto& [move, weight] : edge_counts_)
      if (Links::find(&context_, move.first, move.second) == nullptr) lead(move.second);
    for (const Link* link = context_.incoming; link != nullptr; link = link->next_incoming)
      if (is_entry(*link)) lead(link->target);
    std::uint32_t index = 0;
    for (auto& [address, id] : leaders_) id = {index++};
  }

  [[nodiscard]] BlockId block_at(Address address) const {
    const auto leader = leaders_.find(address);
    return leader == leaders_.end() ? BlockId{} : leader->second;
  }

  bool read_block(Address address) {
    const Steps steps = engine_.routines.read_basic_block(routine_, address);
    if (steps.empty() || steps.back().end() != routine_.basic_block_at(address)->range.end)
      return false;
    const auto cut = std::find_if(steps.begin() + 1, steps.end(), [&](const Step& step) {
      return leaders_.contains(step.address());
    });
    plan_.blocks.add({.steps = {steps.begin(), cut}, .ends_basic_block = cut == steps.end()});
    copy_foreign_mark(plan_.blocks.back().steps);
    return true;
  }

  // A mark whose tag is meant for another tool is an ordinary no-op. libomp has such marks around
  // each spin loop and each chunk of a dynamic schedule.
  void copy_foreign_mark(std::span<Step> steps) const {
    if (steps.back().kind != Step::Kind::mark || steps.size() < 2) return;
    const std::optional<std::uint32_t> tag = steps[steps.size() - 2].tag_loaded();
    if (tag && !engine_.clients.ask(&Client::knows_tag, *tag))
      steps.back().kind = Step::Kind::plain;
  }

  [[nodiscard]] Edge edge_to(const Step& step, Address target) const {
    const auto seen = edge_counts_.find({step.address(), target});
    Edge edge{target, seen != edge_counts_.end() ? seen->second : 0};
    if (step.needs_engine()) return edge;
    Link* link = Links::find(&context_, step.move(), target);
    if (link != nullptr && link->arrival != Arrival::branch) {
      if (link->context->routine->retired || link->redirects()) return edge;
      if (step.kind == Step::Kind::ret ? context_.has_hooked_return : link->hook != nullptr)
        edge.hooked = link;
      else if (link->hook == nullptr)
        edge.link = link;
    } else if (step.move().kind == Move::Kind::jump &&
               engine_.routines.stays_in(routine_, target)) {
      edge.block = block_at(target);
    }
    return edge;
  }

  void add_edges(Block& block) {
    const Step& last = block.steps.back();
    if (!block.ends_basic_block)
      return block.edges.push_back({last.end(), 0, block_at(last.end())});
    if (!block.is_indirect()) {
      const std::optional<Address> target = last.target();
      if (target) block.edges.push_back(edge_to(last, *target));
      if (!target || last.kind == Step::Kind::branch)
        block.edges.push_back(edge_to(last, last.end()));
      return;
    }
    if (last.kind == Step::Kind::ret) add_early_linked_returns(last);
    Edge others;
    for (auto seen = edge_counts_.lower_bound({last.address(), 0});
         seen != edge_counts_.end() && seen->first.first == last.address(); ++seen) {
      const Edge edge = edge_to(last, seen->first.second);
      if (edge.block || edge.link != nullptr || edge.hooked != nullptr)
        block.edges.push_back(edge);
      else
        others.weight += edge.weight;
    }
    if (last.kind == Step::Kind::ret && shadow_calls_ && last.move().popped == 0)
      block.edges.push_back({.weight = *shadow_calls_ / returns_, .is_shadow_return = true});
    std::ranges::stable_sort(block.edges, std::greater{}, &Edge::weight);
    block.edges.push_back(others);
  }

  // Links that were made in advance serve all the routine's returns, which share their counts
  // evenly.
  void add_early_linked_returns(const Step& ret) {
    const auto add = [&](const Link& link) {
      edge_counts_[{ret.address(), link.target}] += passes_of(link, thread_) / returns_;
    };
    if (const Link* usual = context_.usual_return) add(*usual);
    for (const Link* link = context_.outgoing; link != nullptr; link = link->next_outgoing)
      if (link->from == Move::shared_return().from) add(*link);
  }

  // Returns nothing unless returns can go by shadow-stack entries without the context switch.
  [[nodiscard]] std::optional<std::int64_t> count_shadow_calls() const {
    if (!context_.may_pop_shadow_entry || context_.has_hooked_return) return std::nullopt;
    std::optional<std::int64_t> calls;
    for (const Link* call = context_.called().incoming; call != nullptr; call = call->next_incoming)
      if (call->pushes_shadow_entry)
        calls = calls.value_or(0) + passes_of(*call, thread_) +
                static_cast<std::int64_t>(call->times_counted_early);
    return calls;
  }

  void add_continuations() {
    for (BlockId id{1}; id.index < plan_.blocks.size(); ++id.index) {
      const Block& call = plan_.blocks[BlockId{id.index - 1}];
      Block& block = plan_.blocks[id];
      if (!block.entry || call.steps.back().end() != block.address()) continue;
      for (const Edge& edge : call.edges) {
        if (edge.link == nullptr || !edge.link->pushes_shadow_entry) continue;
        if (!block.continuation) block.continuation = Edge{block.address(), 0, id};
        block.continuation->weight =
            std::min(block.continuation->weight + edge.weight, block.entry->weight);
      }
    }
  }

  // Baseline code enters at the target of a backward branch, and all other code enters by a link.
  // Traced code makes a link for every branch. Entries for those would spoil the plan's loops.
  void add_entries() {
    std::set<std::pair<Address, Address>> own_branches;
    for (const Block& block : plan_.blocks)
      for (const Edge& edge : block.edges)
        if (edge.block && !block.is_indirect())
          own_branches.emplace(block.steps.back().address(), edge.target);
    const auto enter = [&](BlockId id, std::int64_t weight) {
      std::optional<Edge>& entry = plan_.blocks[id].entry;
      if (!entry) entry = Edge{plan_.blocks[id].address(), 0, id};
      entry->weight += weight;
    };
    for (const Link* link = context_.incoming; link != nullptr; link = link->next_incoming)
      if (const BlockId id = block_at(link->target);
          id && is_entry(*link) &&
          !(link->arrival == Arrival::branch && own_branches.contains({link->from, link->target})))
        enter(id, link->arrival == Arrival::branch ? 0 : passes_of(*link, thread_));
    for (const Block& block : plan_.blocks)
      for (const Edge& edge : block.edges)
        if (edge.block && edge.target <= block.steps.back().address()) enter(edge.block, 0);
  }

  void place_fuel() {
    if (const BlockId first = block_at(routine_.entry)) plan_.blocks[first].uses_fuel = true;
    for (const Block& block : plan_.blocks)
      for (const Edge& edge : block.edges)
        if (edge.block && edge.target <= block.steps.back().address())
          plan_.blocks[edge.block].uses_fuel = true;
  }

  // The edge counts lack arrivals from other optimised code and returns by the shadow stack, so a
  // block's weight is the greater of its inflow and its outflow. Blocks are visited backwards, so
  // that the end of a basic block is weighed before its start.
  void weigh_blocks() {
    Table<std::int64_t, Block> inflow(plan_.blocks.size());
    Table<std::int64_t, Block> linked;
    for (const Block& block : plan_.blocks) {
      linked.add(block.entry ? block.entry->weight : 0);
      for (const Edge& edge : block.edges)
        if (edge.block) inflow[edge.block] += edge.weight;
    }

    for (auto index = static_cast<std::uint32_t>(plan_.blocks.size()); index-- > 0;) {
      const BlockId id{index};
      Block& block = plan_.blocks[id];
      if (Edge& onward = block.edges.front(); !block.ends_basic_block) {
        Block& next = plan_.blocks[onward.block];
        onward.weight = next.weight - inflow[onward.block];
        // Flow that falls into the top of a loop has so far been taken for entries from outside.
        if (next.entry) {
          next.entry->weight = std::min(next.entry->weight, linked[onward.block]);
          onward.weight -= next.entry->weight;
        }
      }
      std::int64_t outflow = 0;
      for (const Edge& edge : block.edges) outflow += edge.weight;
      block.weight = std::max(outflow, inflow[id] + linked[id]);
      if (block.is_indirect()) block.edges.front().weight += block.weight - outflow;
      if (block.entry) block.entry->weight = block.weight - inflow[id];
    }
  }

  Engine& engine_;
  Thread& thread_;
  Context& context_;
  Routine& routine_;
  EdgeCounts edge_counts_;
  std::map<Address, BlockId> leaders_;
  Plan plan_;
  std::int64_t returns_ = 0;
  std::optional<std::int64_t> shadow_calls_;
};

}  // namespace

std::optional<Plan> make_plan(Engine& engine, Thread& thread, Context& context) {
  return Planner(engine, thread, context).make();
}

Address most_bytes_for(const Plan& plan) {
  constexpr Address per_step = 256;
  constexpr Address per_edge = 512;
  constexpr Address per_table = 4 * kib;
  Address bytes = 0;
  for (const Block& block : plan.blocks)
    bytes += block.steps.size() * per_step + (block.edges.size() + 1) * per_edge +
             (block.is_indirect() ? per_table : 0);
  return bytes;
}

}  // namespace eaves::engine
