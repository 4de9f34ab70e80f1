#include "engine/optimise/unit_emitter.hpp"

#include <algorithm>
#include <deque>
#include <functional>

#include "engine/cache/selector.hpp"
#include "engine/engine.hpp"
#include "engine/optimise/counting_emitter.hpp"

namespace eaves::engine {
namespace {

class UnitEmitter : public CountingEmitter {
 public:
  UnitEmitter(Engine& engine, const Plan& plan, Unit& unit)
      : CountingEmitter(engine.cache, unit.fragment, engine.settings.force_far),
        plan_(plan),
        unit_(unit),
        starts_(plan.blocks.size()) {}

  void emit() {
    for (const BlockId id : plan_.blocks.ids()) {
      const Block& block = plan_.blocks[id];
      align(block);
      starts_[id] = a.here();
      if (fragment.context->cold) check_point(block, id);
      body(block, id);
      ending(block, {id.index + 1});
    }
    for (const Block& block : plan_.blocks)
      if (block.entry) unit_.entries[block.address()] = pointer_to(entry(block));
    for (; !out_of_line_.empty(); out_of_line_.pop_front()) out_of_line_.front()();
    place_literals();
    for (const auto& [patch, block] : forward_) patch.aim(starts_[block]);
  }

 private:
  // Pads before a small loop if it then spans fewer lines of the instruction cache.
  void align(const Block& block) {
    constexpr Address line = Assembler::cache_line;
    if (block.loop_bytes == 0 ||
        a.here() % line + block.loop_bytes <= align_up(block.loop_bytes, line))
      return;
    borrowed = 0;
    mark_probe(block.address(), false);
    a.pad_to(line);
  }

  // Emits the exit of a cold context at the start of a block, if the block needs one.
  void check_point(const Block& block, BlockId id) {
    const bool is_flop = has_flop(block.steps);
    if (!is_flop && !block.uses_fuel) return;
    const Exit exit{.target = block.address(),
                    .context = fragment.context,
                    .reason = Exit::Checkpoint{&fragment, in_node(id), is_flop}};
    mark_probe(block.address());
    if (is_flop) {
      cache.emit_exit(exit);
      return;
    }
    a.spill(rcx);
    a.mov(a.rcx, a.own(field::fuel));
    const PatchSite has_fuel = a.loop_later();
    a.unspill(rcx);
    cache.emit_exit(exit);
    a.land(has_fuel);
    a.mov(a.own(field::fuel), a.rcx);
    a.unspill(rcx);
  }

  Address entry(const Block& block) {
    const Edge& edge = *block.entry;
    if (edge.counter == 0 && block.borrowed == 0) return starts_[edge.block];
    const Address start = a.here();
    cross_edge(block.address(), edge.counter, 0, block.borrowed);
    a.jump_to(starts_[edge.block]);
    return start;
  }

  [[nodiscard]] std::uint16_t borrowed_after(const Edge& edge) const {
    return edge.block ? plan_.blocks[edge.block].borrowed : 0;
  }

  void ending(const Block& block, BlockId next) {
    const Step& last = block.steps.back();
    if (last.kind == Step::Kind::plain) return go(block, block.edges.front(), next);
    if (last.needs_engine()) {
      const Exit exit = prepare_engine_exit(last);
      cross_edge(last.address(), block.edges.front().counter, block.borrowed, 0);
      cache.emit_exit(exit);
      return;
    }
    if (block.counted_mask) {
      // No thread may stop here, since the carry flag is only set in the next block.
      mark_probe(last.address(), false);
      taken_branch(block);
      return go(block, block.edges.back(), next);
    }
    Site& site = mark_rewritten(last.address(), block.is_indirect());
    if (block.is_indirect()) {
      site.looks_up = last.kind != Step::Kind::ret && block.edges.size() > 2;
      fetch_target(last, site);
      return indirect(block);
    }
    if (last.kind == Step::Kind::call) push_return_address(last);
    if (last.kind == Step::Kind::branch) taken_branch(block);
    go(block, block.edges.back(), next);
  }

  void taken_branch(const Block& block) {
    const Edge& edge = block.edges.front();
    const Step& last = block.steps.back();
    const bool is_direct =
        edge.block && edge.counter == 0 && borrowed_after(edge) == block.borrowed;
    if (is_direct && starts_[edge.block] != 0) return branch_back(last, starts_[edge.block]);
    const PatchSite patch = branch(last, false);
    if (is_direct) return forward_.push_back({patch, edge.block});
    out_of_line_.emplace_back([this, patch, &block] {
      a.land(patch);
      follows_jump = true;
      mark_probe(block.steps.back().address());
      go(block, block.edges.front(), {});
    });
  }

  // Emits an edge, which falls through if it leads to the block `next`.
  void go(const Block& block, const Edge& edge, BlockId next) {
    const Step& last = block.steps.back();
    cross_edge(last.address(), edge.counter, block.borrowed, borrowed_after(edge));
    if (edge.block && edge.block == next) return;
    if (last.kind == Step::Kind::plain) mark_probe(last.address());
    if (edge.block && starts_[edge.block] != 0) {
      a.jump_to(starts_[edge.block]);
    } else if (edge.block) {
      forward_.push_back({a.jump_later(), edge.block});
    } else if (edge.link != nullptr) {
      shortcut(last, *edge.link);
    } else if (last.kind == Step::Kind::ret && last.move().popped == 0 &&
               fragment.context->serves_all_callers() && !fragment.context->has_hooked_return) {
      return_by_fast_dispatch(last);
    } else {
      cache.emit_exit({last.move(), edge.target, fragment.context});
    }
  }

  void return_by_fast_dispatch(const Step& ret) {
    a.spill(rcx);
    a.mov(a.rcx, word(fragment.context));
    a.mov(a.own(field::context), a.rcx);
    a.mov(a.rcx, a.own(field::target));
    cache.emit_exit({ret.move(), Exit::in_thread, fragment.context}, cache.fast_dispatch().ret);
  }

  void shortcut(const Step& step, Link& link) {
    if (link.pushes_shadow_entry) push_shadow_entry(step, link);
    const PatchSite jump = a.patchable_jump_later();
    out_of_line_.emplace_back([this, jump, &step, &link] {
      mark_probe(step.address());
      link.shortcuts.push_front({jump, a.here()});
      a.land(jump);
      const Move move = link.from == Move::after_call().from ? Move::after_call() : step.move();
      a.spill(rcx);
      a.mov(a.rcx, word(&link));
      cache.emit_exit({.move = move,
                       .target = link.target,
                       .context = link.source,
                       .reason = Exit::ByLink{.counted_early = link.counter}},
                      cache.fast_dispatch().counted);
    });
  }

  // If the thread then takes the link in C++ after all, an equal entry replaces the one pushed
  // here.
  void push_shadow_entry(const Step& step, const Link& link) {
    const auto newest = a.rcx - sizeof(ShadowEntry);
    const Address caller = word(link.source);
    mark_probe(step.address());
    a.spill(rcx);
    a.mov(a.rcx, a.own(field::shadow_top));
    a.mov(a.qword[newest + offsetof(ShadowEntry, slot)], a.rsp);
    a.mov(a.dword[newest + offsetof(ShadowEntry, context)], static_cast<std::uint32_t>(caller));
    a.mov(a.dword[newest + offsetof(ShadowEntry, context) + 4],
          static_cast<std::uint32_t>(caller >> 32));
    a.mov(a.dword[newest + offsetof(ShadowEntry, call)], link.counter);
    a.lea(a.rcx, a.ptr[newest]);
    a.mov(a.own(field::shadow_top), a.rcx);
    a.unspill(rcx);
  }

  // Emits the choice among the edges of an indirect step, whose target is in rcx.
  void indirect(const Block& block) {
    const Step& last = block.steps.back();
    std::vector<Edge> plain;
    std::vector<Edge> shadow_returns;
    for (const Edge& edge : std::span(block.edges.begin(), block.edges.end() - 1))
      (edge.shadow_call != 0 ? shadow_returns : plain).push_back(edge);

    if (last.kind == Step::Kind::ret && fragment.context->may_pop_shadow_entry &&
        block.edges.size() > 1)
      select_return(block, plain, shadow_returns);
    else
      select_target(block, plain);
    mark_probe(last.address());
    store_target();
    go(block, block.edges.back(), {});
  }

  // A chain of branches is predicted differently from the jump that it stands for, often better,
  // and the program would seem faster than it is. Returns are easy to predict either way.
  template <typename Key>
  void select(const Step& step, std::span<const Edge> edges, Key Edge::*key,
              const std::function<void(const Edge&)>& arm, bool has_short_arms = false,
              std::function<void()> filler = {}) {
    std::vector<Selector::Case> cases;
    for (const Edge& edge : edges) cases.push_back({edge.*key, edge.weight});
    const std::size_t longest_chain = step.kind == Step::Kind::ret ? 6 : 1;
    Selector(a, has_short_arms, std::move(filler))
        .select(cases, longest_chain, [&](std::size_t index) { arm(edges[index]); });
  }

  void go_from_selector(const Block& block, Edge edge) {
    if (edge.counter != 0 && !is_in_register(edge.counter, block.borrowed))
      count_through(rcx, std::exchange(edge.counter, 0));
    a.unspill(rcx);
    go(block, edge, {});
  }

  void select_target(const Block& block, std::span<const Edge> edges,
                     std::function<void()> filler = {}) {
    const bool has_short_arms = std::ranges::all_of(edges, [&](const Edge& edge) {
      return borrowed_after(edge) == block.borrowed &&
             (edge.link == nullptr || !edge.link->pushes_shadow_entry);
    });
    select(
        block.steps.back(), edges, &Edge::target,
        [&](const Edge& edge) { go_from_selector(block, edge); }, has_short_arms,
        std::move(filler));
  }

  // The stack slot of the return address that has just been popped.
  Xbyak::RegExp return_slot(const Block& block) {
    return a.rsp - (sizeof(Address) + block.steps.back().move().popped);
  }

  // Emits the choice for a return that may match the newest shadow-stack entry. The likelier of the
  // two cases gets the fewer jumps.
  void select_return(const Block& block, std::span<const Edge> plain,
                     std::span<const Edge> shadow_returns) {
    PatchSite ends = jump_if_shadowed(block.steps.back());
    PatchSite unknown;
    if (!plain.empty() && (shadow_returns.empty() || plain[0].weight > shadow_returns[0].weight)) {
      a.mov(a.rcx, a.qword[return_slot(block)]);
      select_target(block, plain, [&] {
        a.land(ends);
        ends = a.jump_later();
      });
      unknown = a.jump_later();
      a.land(ends);
      pop_shadow_entry(block, shadow_returns);
    } else {
      const PatchSite goes_on = a.jump_later();
      a.land(ends);
      pop_shadow_entry(block, shadow_returns);
      unknown = a.jump_later();
      a.land(goes_on);
      a.mov(a.rcx, a.qword[return_slot(block)]);
      select_target(block, plain);
    }
    a.land(unknown);
  }

  // The emitted code falls through, with the target in rcx again, if none of `edges` matches the
  // newest shadow-stack entry.
  void pop_shadow_entry(const Block& block, std::span<const Edge> edges) {
    const Step& last = block.steps.back();
    const Xbyak::RegExp slot = return_slot(block);
    a.mov(a.rcx, a.own(field::shadow_top));
    a.mov(a.ecx, a.dword[a.rcx + offsetof(ShadowEntry, call)]);
    std::vector<PatchSite> elsewhere;
    select(last, edges, &Edge::shadow_call, [&](const Edge& edge) {
      a.mov(a.rcx, a.qword[slot]);
      select(last, {&edge, 1}, &Edge::target, [&](const Edge&) {
        a.mov(a.rcx, a.own(field::shadow_top));
        a.lea(a.rcx, a.ptr[a.rcx + sizeof(ShadowEntry)]);
        a.mov(a.own(field::shadow_top), a.rcx);
        go_from_selector(block, edge);
      });
      elsewhere.push_back(a.jump_later());
    });
    for (const PatchSite patch : elsewhere) a.land(patch);
    a.mov(a.rcx, a.qword[slot]);
  }

  const Plan& plan_;
  Unit& unit_;
  Table<Address, Block> starts_;
  std::vector<std::pair<PatchSite, BlockId>> forward_;
  std::deque<std::function<void()>> out_of_line_;
};

}  // namespace

void emit_unit(Engine& engine, Context& context, Plan& plan, Unit& unit) {
  analyse_blocks(plan);
  place_counters(engine, context, plan);
  if (!context.cold) {  // a checkpoint expects the program's own registers and flags
    tune_loops(plan);
    replace_mask_tests(plan);
  }
  unit.arcs = record_network(engine, context, plan);
  unit.nodes = node_count(plan);
  unit.earlier = std::move(plan.earlier);
  unit.baseline_arrivals = std::move(plan.baseline_arrivals);
  unit.fragment = {.routine = context.routine,
                   .context = &context,
                   .network = engine.networks++,
                   .borrowed = plan.borrowed};
  UnitEmitter(engine, plan, unit).emit();
}

}  // namespace eaves::engine
