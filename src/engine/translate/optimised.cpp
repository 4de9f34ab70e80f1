#include "engine/translate/optimised.hpp"

#include <algorithm>
#include <deque>
#include <functional>

#include "engine/engine.hpp"
#include "engine/translate/counting.hpp"
#include "engine/translate/selector.hpp"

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
      body(block, id);
      ending(block, {id.index + 1});
    }
    for (const Block& block : plan_.blocks)
      if (block.entry) unit_.entries[block.address()] = pointer_to(entry(block));
    for (; !out_of_line_.empty(); out_of_line_.pop_front()) out_of_line_.front()();
    place_literals();
    for (const auto& [hole, block] : forward_) hole.aim(starts_[block]);
  }

 private:
  // So that a small loop takes as few lines of the instruction cache as it can.
  void align(const Block& block) {
    constexpr Address line = 64;
    if (block.loop_bytes == 0 ||
        a.here() % line + block.loop_bytes <= align_up(block.loop_bytes, line))
      return;
    loans = 0;
    mark_probe(block.address(), false);
    a.pad_to(line);
  }

  Address entry(const Block& block) {
    const Way& way = *block.entry;
    if (way.counter == 0 && block.loans == 0) return starts_[way.block];
    const Address start = a.here();
    cross(block.address(), way.counter, 0, block.loans);
    a.jump_to(starts_[way.block]);
    return start;
  }

  [[nodiscard]] std::uint16_t loans_after(const Way& way) const {
    return way.block ? plan_.blocks[way.block].loans : 0;
  }

  void ending(const Block& block, BlockId next) {
    const Step& last = block.steps.back();
    if (last.kind == Step::Kind::plain) return go(block, block.ways.front(), next);
    if (last.needs_engine()) {
      const Exit exit = prepare_engine_exit(last);
      cross(last.address(), block.ways.front().counter, block.loans, 0);
      cache.emit_exit(exit);
      return;
    }
    if (block.counted_mask) {
      // No thread may stop here, since the carry flag is only set in the next block.
      mark_probe(last.address(), false);
      taken_branch(block);
      return go(block, block.ways.back(), next);
    }
    Site& site = mark_rewritten(last, block.is_indirect());
    if (block.is_indirect()) {
      site.looks_up = last.kind != Step::Kind::ret && block.ways.size() > 2;
      fetch_target(last, site);
      return indirect(block);
    }
    if (last.kind == Step::Kind::call) push_return_address(last);
    if (last.kind == Step::Kind::branch) taken_branch(block);
    go(block, block.ways.back(), next);
  }

  void taken_branch(const Block& block) {
    const Way& way = block.ways.front();
    const Step& last = block.steps.back();
    const bool is_bare = way.block && way.counter == 0 && loans_after(way) == block.loans;
    if (is_bare && starts_[way.block] != 0) return branch_back(last, starts_[way.block]);
    const Hole hole = branch(last, false);
    if (is_bare) return forward_.push_back({hole, way.block});
    out_of_line_.emplace_back([this, hole, &block] {
      a.land(hole);
      follows_jump = true;
      mark_probe(block.steps.back().address());
      go(block, block.ways.front(), {});
    });
  }

  // Falls through if the way leads to `next`.
  void go(const Block& block, const Way& way, BlockId next) {
    const Step& last = block.steps.back();
    cross(last.address(), way.counter, block.loans, loans_after(way));
    if (way.block && way.block == next) return;
    if (last.kind == Step::Kind::plain) mark_probe(last.address());
    if (way.block && starts_[way.block] != 0) {
      a.jump_to(starts_[way.block]);
    } else if (way.block) {
      forward_.push_back({a.jump_later(), way.block});
    } else if (way.link != nullptr) {
      shortcut(last, *way.link);
    } else {
      cache.emit_exit({last.move(), way.target, fragment.context});
    }
  }

  void shortcut(const Step& step, Link& link) {
    if (link.pushes_detour) push_detour(step, link);
    const Hole jump = a.patchable_jump_later();
    out_of_line_.emplace_back([this, jump, &step, &link] {
      mark_probe(step.address());
      link.shortcuts.push_front({jump, a.here()});
      a.land(jump);
      const Move move = link.from == Move::after_call().from ? Move::after_call() : step.move();
      cache.emit_exit(
          {.move = move, .target = link.target, .context = link.source, .prepaid = link.counter});
    });
  }

  // Should the link be taken through the gate after all, that replaces this detour by its like.
  void push_detour(const Step& step, const Link& link) {
    const auto newest = a.rcx - sizeof(Detour);
    const Address caller = word(link.source);
    mark_probe(step.address());
    a.spill(rcx);
    a.mov(a.rcx, a.own(field::detour));
    a.mov(a.qword[newest + offsetof(Detour, slot)], a.rsp);
    a.mov(a.dword[newest + offsetof(Detour, context)], static_cast<std::uint32_t>(caller));
    a.mov(a.dword[newest + offsetof(Detour, context) + 4],
          static_cast<std::uint32_t>(caller >> 32));
    a.mov(a.dword[newest + offsetof(Detour, call)], link.counter);
    a.lea(a.rcx, a.ptr[newest]);
    a.mov(a.own(field::detour), a.rcx);
    a.unspill(rcx);
  }

  // The target is in rcx.
  void indirect(const Block& block) {
    const Step& last = block.steps.back();
    std::vector<Way> plain;
    std::vector<Way> detour_ends;
    for (const Way& way : std::span(block.ways.begin(), block.ways.end() - 1))
      (way.ends_detour != 0 ? detour_ends : plain).push_back(way);

    if (last.kind == Step::Kind::ret && fragment.context->returns_by_detour &&
        block.ways.size() > 1)
      select_return(block, plain, detour_ends);
    else
      select_target(block, plain);
    mark_probe(last.address());
    store_target();
    go(block, block.ways.back(), {});
  }

  // A chain of branches is predicted differently from the jump that it stands for, often better,
  // and the program would seem faster than it is. Returns are easy to predict either way.
  template <typename Key>
  void select(const Step& step, std::span<const Way> ways, Key Way::*key,
              const std::function<void(const Way&)>& arm, bool has_short_arms = false,
              std::function<void()> filler = {}) {
    std::vector<Selector::Case> cases;
    for (const Way& way : ways) cases.push_back({way.*key, way.weight});
    const std::size_t longest_chain = step.kind == Step::Kind::ret ? 6 : 1;
    Selector(a, has_short_arms, std::move(filler))
        .select(cases, longest_chain, [&](std::size_t index) { arm(ways[index]); });
  }

  void go_from_selector(const Block& block, Way way) {
    if (way.counter != 0 && !is_lent(way.counter, block.loans))
      count_through(rcx, std::exchange(way.counter, 0));
    a.unspill(rcx);
    go(block, way, {});
  }

  void select_target(const Block& block, std::span<const Way> ways,
                     std::function<void()> filler = {}) {
    const bool has_short_arms = std::ranges::all_of(ways, [&](const Way& way) {
      return loans_after(way) == block.loans && (way.link == nullptr || !way.link->pushes_detour);
    });
    select(
        block.steps.back(), ways, &Way::target,
        [&](const Way& way) { go_from_selector(block, way); }, has_short_arms, std::move(filler));
  }

  // Of the return that has just been made.
  Xbyak::RegExp return_slot(const Block& block) {
    return a.rsp - (sizeof(Address) + block.steps.back().move().popped);
  }

  // For a return that may end the newest detour. The likelier kind of way gets the fewer jumps.
  void select_return(const Block& block, std::span<const Way> plain,
                     std::span<const Way> detour_ends) {
    a.mov(a.rcx, a.own(field::detour));
    a.mov(a.rcx, a.qword[a.rcx + offsetof(Detour, slot)]);
    a.not_(a.rcx);
    a.lea(a.rcx, a.ptr[return_slot(block) + a.rcx + 1]);
    Hole ends = a.jrcxz_later();
    Hole unknown;
    if (!plain.empty() && (detour_ends.empty() || plain[0].weight > detour_ends[0].weight)) {
      a.mov(a.rcx, a.qword[return_slot(block)]);
      select_target(block, plain, [&] {
        a.land(ends);
        ends = a.jump_later();
      });
      unknown = a.jump_later();
      a.land(ends);
      end_detour(block, detour_ends);
    } else {
      const Hole goes_on = a.jump_later();
      a.land(ends);
      end_detour(block, detour_ends);
      unknown = a.jump_later();
      a.land(goes_on);
      a.mov(a.rcx, a.qword[return_slot(block)]);
      select_target(block, plain);
    }
    a.land(unknown);
  }

  // Falls through, with the target in rcx again, if none of `ways` is for the newest detour.
  void end_detour(const Block& block, std::span<const Way> ways) {
    const Step& last = block.steps.back();
    const Xbyak::RegExp slot = return_slot(block);
    a.mov(a.rcx, a.own(field::detour));
    a.mov(a.ecx, a.dword[a.rcx + offsetof(Detour, call)]);
    std::vector<Hole> elsewhere;
    select(last, ways, &Way::ends_detour, [&](const Way& way) {
      a.mov(a.rcx, a.qword[slot]);
      select(last, {&way, 1}, &Way::target, [&](const Way&) {
        a.mov(a.rcx, a.own(field::detour));
        a.lea(a.rcx, a.ptr[a.rcx + sizeof(Detour)]);
        a.mov(a.own(field::detour), a.rcx);
        go_from_selector(block, way);
      });
      elsewhere.push_back(a.jump_later());
    });
    for (const Hole hole : elsewhere) a.land(hole);
    a.mov(a.rcx, a.qword[slot]);
  }

  const Plan& plan_;
  Unit& unit_;
  Table<Address, Block> starts_;
  std::vector<std::pair<Hole, BlockId>> forward_;
  std::deque<std::function<void()>> out_of_line_;
};

}  // namespace

void emit_unit(Engine& engine, Context& context, Plan& plan, Unit& unit) {
  study_blocks(plan);
  place_counters(engine, context, plan);
  tune_loops(plan);
  replace_mask_tests(plan);
  unit.arcs = record_network(engine, context, plan);
  unit.nodes = node_count(plan);
  unit.earlier = std::move(plan.earlier);
  unit.generic_arrivals = std::move(plan.generic_arrivals);
  unit.fragment = {.routine = context.routine,
                   .context = &context,
                   .network = engine.networks++,
                   .loans = plan.loans};
  UnitEmitter(engine, plan, unit).emit();
}

}  // namespace eaves::engine
