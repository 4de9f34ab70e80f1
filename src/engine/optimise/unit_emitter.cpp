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
      if (block.continuation) continuation(block);
      align(block);
      starts_[id] = a.here();
      if (fragment.context->cold) check_point(block, id);
      body(block, id);
      ending(block, {id.index + 1});
    }
    for (const Block& block : plan_.blocks)
      if (block.entry) unit_.entries[block.address()] = pointer_to(entry(block));
    for (const FuelTest& test : fuel_tests) out_of_fuel(test);
    leave_continuations();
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
    if (!is_flop && (!block.uses_fuel || block.uses_fuel_at_insertion())) return;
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
    a.jump_to(cache.add_stub(exit));
    a.land(has_fuel);
    a.mov(a.own(field::fuel), a.rcx);
    a.unspill(rcx);
  }

  // The thread stops after the step, where its flags are the program's again.
  void out_of_fuel(const FuelTest& test) {
    const Block& block = plan_.blocks[test.block];
    const Step& step = block.steps[block.insertion.step];
    a.land(test.branch);
    follows_jump = true;
    mark_probe(step.address());
    a.append(step.bytes());
    cache.emit_exit({.target = step.end(),
                     .context = fragment.context,
                     .reason = Exit::Checkpoint{&fragment, out_node(test.block), false}});
  }

  // Its first two bytes are aligned, for Unit::close_continuations().
  void continuation(const Block& block) {
    borrowed = 0;
    follows_jump = true;
    mark_probe(block.address());
    if (a.here() % 2 == 0) a.nop();
    const Address elsewhere = a.here();
    other_returns_.push_back(a.jump_later());
    unit_.continuations.push_back(a.here());
    for (const Address field : std::exchange(continuation_fields_, {}))
      *pointer_to<std::uint32_t>(field) = static_cast<std::uint32_t>(a.here());

    a.mov(a.rcx, a.qword[a.rsp - sizeof(Address)]);
    Selector(a).jump_unless(block.address()).aim(elsewhere);
    if (block.continuation->counter != 0) count_through(rcx, block.continuation->counter);
    a.unspill(rcx);
    cross_edge(block.address(), 0, 0, block.borrowed);
  }

  // Emits the exit of a continuation that is closed, or whose return address has been changed.
  void leave_continuations() {
    if (other_returns_.empty()) return;
    borrowed = 0;
    follows_jump = true;
    mark_probe(plan_.blocks.front().address());
    for (const PatchSite jump : other_returns_) a.land(jump);
    a.mov(a.rcx, a.qword[a.rsp - sizeof(Address)]);
    store_target();
    cache.emit_exit({Move::after_call(), Exit::in_thread, fragment.context});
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
      side_edge(block, block.edges.front());
      return go(block, block.edges.back(), next);
    }
    Site& site = mark_rewritten(last.address(), block.is_indirect());
    if (block.is_indirect()) {
      site.looks_up = last.kind != Step::Kind::ret && block.edges.size() > 2;
      fetch_target(last, site);
      return indirect(block, next);
    }
    if (last.kind == Step::Kind::call) push_return_address(last);
    if (pushes_shadow_entry(block.edges.back())) {
      mark_probe(last.address());
      a.spill(rcx);
      return go_with_rcx_spilled(block, block.edges.back(), next);
    }
    // A branch is turned round if it has only ever jumped, and so leads to the next block.
    const bool is_turned = last.kind == Step::Kind::branch && condition_of(last) &&
                           block.edges.front().block == next && !block.edges.back().block;
    if (last.kind == Step::Kind::branch)
      side_edge(block, is_turned ? block.edges.back() : block.edges.front());
    go(block, is_turned ? block.edges.front() : block.edges.back(), next);
  }

  // Emits the block's conditional branch, so that it jumps where the program's takes `edge`.
  void side_edge(const Block& block, const Edge& edge) {
    const Step& last = block.steps.back();
    const bool is_direct =
        edge.block && edge.counter == 0 && borrowed_after(edge) == block.borrowed;
    if (is_direct && starts_[edge.block] != 0) return branch_back(last, starts_[edge.block]);
    const PatchSite patch = &edge == &block.edges.front() ? branch(last, false)
                                                          : a.branch_later(*condition_of(last) ^ 1);
    if (is_direct) return forward_.push_back({patch, edge.block});
    if (is_plain_exit(block, edge)) return patch.aim(exit_stub(block, edge));
    out_of_line_.emplace_back([this, patch, &block, &edge] {
      a.land(patch);
      follows_jump = true;
      mark_probe(block.steps.back().address());
      go(block, edge, {});
    });
  }

  // Most such edges are never taken. They get only a stub, and are counted in C++.
  static bool is_plain_exit(const Block& block, const Edge& edge) {
    return !edge.block && edge.link == nullptr && edge.hooked == nullptr && block.borrowed == 0;
  }

  Address exit_stub(const Block& block, const Edge& edge) {
    return cache.add_stub({block.steps.back().move(), edge.target, fragment.context,
                           Exit::ByLink{.arc = edge.counter}});
  }

  // Emits an edge, which falls through if it leads to the block `next`.
  void go(const Block& block, const Edge& edge, BlockId next) {
    const Step& last = block.steps.back();
    cross_edge(last.address(), is_plain_exit(block, edge) ? 0 : edge.counter, block.borrowed,
               borrowed_after(edge));
    if (edge.block && edge.block == next) return;
    if (last.kind == Step::Kind::plain) mark_probe(last.address());
    if (edge.block && starts_[edge.block] != 0) {
      a.jump_to(starts_[edge.block]);
    } else if (edge.block) {
      forward_.push_back({a.jump_later(), edge.block});
    } else if (edge.link != nullptr) {
      shortcut(last, *edge.link);
    } else if (edge.hooked != nullptr) {
      cache.emit_hooked_exit(
          {last.move(), edge.target, fragment.context, Exit::ByLink{.hooked = edge.hooked}});
    } else if (is_plain_exit(block, edge)) {
      a.jump_to(exit_stub(block, edge));
    } else {
      cache.emit_exit({last.move(), edge.target, fragment.context});
    }
  }

  void shortcut(const Step& step, Link& link) {
    const PatchSite jump = a.patchable_jump_later();
    out_of_line_.emplace_back([this, jump, &step, &link] {
      mark_probe(step.address());
      link.shortcuts.push_front({jump, a.here()});
      a.land(jump);
      a.spill(rcx);
      a.mov(a.rcx, word(&link));
      cache.emit_exit({.move = step.move(),
                       .target = link.target,
                       .context = link.source,
                       .reason = Exit::ByLink{.counted_early = link.counter}},
                      cache.fast_dispatch().counted);
    });
  }

  static bool pushes_shadow_entry(const Edge& edge) {
    return edge.link != nullptr && edge.link->pushes_shadow_entry;
  }

  // The code overwrites rcx. If the thread then takes the link in C++ after all, another entry
  // replaces the one pushed here.
  void push_shadow_entry(const Link& link, BlockId next) {
    const auto newest = a.rcx - sizeof(ShadowEntry);
    const Address caller = word(link.source);
    a.mov(a.rcx, a.own(field::shadow_top));
    a.mov(a.qword[newest + offsetof(ShadowEntry, slot)], a.rsp);
    a.mov(a.dword[newest + offsetof(ShadowEntry, context)], static_cast<std::uint32_t>(caller));
    a.mov(a.dword[newest + offsetof(ShadowEntry, context) + 4],
          static_cast<std::uint32_t>(caller >> 32));
    a.mov(a.dword[newest + offsetof(ShadowEntry, call)], link.counter);
    a.mov(a.dword[newest + offsetof(ShadowEntry, continuation)], 0);
    if (next.index < plan_.blocks.size() && plan_.blocks[next].continuation)
      continuation_fields_.push_back(a.here() - sizeof(std::uint32_t));
    a.lea(a.rcx, a.ptr[newest]);
    a.mov(a.own(field::shadow_top), a.rcx);
  }

  // Emits the choice among the edges of an indirect step, whose target is in rcx.
  void indirect(const Block& block, BlockId next) {
    const Step& last = block.steps.back();
    std::vector<Edge> known(block.edges.begin(), block.edges.end() - 1);
    if (last.kind == Step::Kind::ret && fragment.context->may_pop_shadow_entry && !known.empty())
      select_return(block, std::move(known));
    else
      select_target(block, known, next);
    mark_probe(last.address());
    store_target();
    go(block, block.edges.back(), {});
  }

  // `next` serves only to find the continuation of a call.
  void go_with_rcx_spilled(const Block& block, Edge edge, BlockId next) {
    if (edge.counter != 0 && !is_in_register(edge.counter, block.borrowed))
      count_through(rcx, std::exchange(edge.counter, 0));
    if (pushes_shadow_entry(edge)) push_shadow_entry(*edge.link, next);
    a.unspill(rcx);
    go(block, edge, {});
  }

  // A chain of branches is predicted differently from the jump that it stands for, often better,
  // and the program would seem faster than it is. Returns are easy to predict either way.
  void select_target(const Block& block, std::span<const Edge> edges, BlockId next,
                     std::function<void()> filler = {}) {
    const bool has_short_arms = std::ranges::all_of(edges, [&](const Edge& edge) {
      return borrowed_after(edge) == block.borrowed && !pushes_shadow_entry(edge);
    });
    std::vector<Selector::Case> cases;
    for (const Edge& edge : edges) cases.push_back({edge.target, edge.weight});
    const std::size_t longest_chain = block.steps.back().kind == Step::Kind::ret ? 6 : 1;
    Selector(a, has_short_arms, std::move(filler))
        .select(cases, longest_chain,
                [&](std::size_t index) { go_with_rcx_spilled(block, edges[index], next); });
  }

  void reload_return_address(const Step& ret) {
    a.mov(a.rcx, a.qword[a.rsp - (sizeof(Address) + ret.move().popped)]);
  }

  // Emits the choice for a return that may match the newest shadow-stack entry. The likelier of the
  // two cases gets the fewer jumps. The code falls through, with the target in rcx, if none of
  // `edges` is taken.
  void select_return(const Block& block, std::vector<Edge> edges) {
    const Step& ret = block.steps.back();
    const auto shadow = std::ranges::find_if(edges, &Edge::is_shadow_return);
    if (shadow == edges.begin()) {
      compare_shadow_slot(ret);
      const PatchSite is_plain = Selector(a).jump_unless(0);
      return_by_shadow_entry(ret, shadow->counter);
      a.land(is_plain);
      reload_return_address(ret);
      return select_target(block, std::span(edges).subspan(1), {});
    }
    std::optional<Counter> shadow_counter;
    if (shadow != edges.end()) shadow_counter = shadow->counter;
    std::erase_if(edges, std::mem_fn(&Edge::is_shadow_return));
    PatchSite ends = jump_if_shadowed(ret);
    reload_return_address(ret);
    select_target(block, edges, {}, [&] {
      a.land(ends);
      ends = a.jump_later();
    });
    const PatchSite unknown = a.jump_later();
    a.land(ends);
    if (shadow_counter)
      return_by_shadow_entry(ret, *shadow_counter);
    else
      reload_return_address(ret);
    a.land(unknown);
  }

  // The newest entry matches the return. Without a continuation, the fast dispatch pops it.
  void return_by_shadow_entry(const Step& ret, Counter counter) {
    constexpr std::size_t continuation = offsetof(ShadowEntry, continuation);
    if (counter != 0) count_through(rcx, counter);
    a.mov(a.rcx, a.own(field::shadow_top));
    a.mov(a.ecx, a.dword[a.rcx + continuation]);
    const PatchSite has_none = a.jrcxz_later();
    a.mov(a.rcx, a.own(field::shadow_top));
    a.lea(a.rcx, a.ptr[a.rcx + sizeof(ShadowEntry)]);
    a.mov(a.own(field::shadow_top), a.rcx);
    a.mov(a.ecx, a.dword[a.rcx - sizeof(ShadowEntry) + continuation]);
    a.complete_address_in_rcx();
    a.jmp(a.rcx);
    a.land(has_none);
    out_of_line_.emplace_back([this, jump = a.jump_later(), &ret] {
      mark_probe(ret.address());
      a.land(jump);
      a.mov(a.rcx, word(fragment.context));
      a.mov(a.own(field::context), a.rcx);
      reload_return_address(ret);
      cache.emit_exit({ret.move(), Exit::in_thread, fragment.context}, cache.fast_dispatch().ret);
    });
  }

  const Plan& plan_;
  Unit& unit_;
  Table<Address, Block> starts_;
  std::vector<std::pair<PatchSite, BlockId>> forward_;
  std::deque<std::function<void()>> out_of_line_;
  std::vector<Address> continuation_fields_;  // immediates that await the next continuation
  std::vector<PatchSite> other_returns_;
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
