#include "engine/translate/baseline.hpp"

#include "engine/cache/emitter.hpp"
#include "engine/engine.hpp"
#include "engine/translate/tiers.hpp"

namespace eaves::engine {
namespace {

Fragment& fragment_of(Engine& engine, Routine& routine) {
  if (routine.baseline == nullptr)
    routine.baseline = &engine.baseline_fragments.emplace_back(Fragment{&routine});
  return *routine.baseline;
}

class BaselineEmitter : public Emitter {
 public:
  BaselineEmitter(Engine& engine, Routine& routine)
      : Emitter(engine.cache, fragment_of(engine, routine), engine.settings.force_far),
        engine_(engine),
        routine_(routine) {}

  const std::uint8_t* translate(const BasicBlock& basic_block, Steps steps) {
    const Address start = check_bytes(basic_block);
    if (engine_.settings.context_budget != 0 && has_flop(steps))
      announce_flop(basic_block.range.begin);
    for (const Step& step : steps) {
      if (step.skipped != 0) copy_bytes(step.address() - step.skipped, step.skipped_bytes());
      if (step.kind == Step::Kind::plain)
        plain(step);
      else
        ending(step);
    }
    if (steps.back().kind == Step::Kind::plain) {
      mark_probe(steps.back().address());
      onward(steps.back(), steps.back().end(), false);
    }
    place_literals();
    return pointer_to(start);
  }

  BranchPatchSite lay_out(Exit& exit, bool is_taken) {
    const Move move = exit.move;
    Exit::Branch& branch = *exit.as<Exit::Branch>();
    BranchPatchSite site = branch.site;
    if (a.here() != site.branch().end) {
      mark_rewritten(move.from, false);
      site = a.branch_site();
    }
    branch.fall_through_exit = cache.next_exit();
    add_edge(move, move.from + move.length, is_taken ? site.branch() : PatchSite{});
    add_edge(move, exit.target, is_taken ? PatchSite{} : site.branch());
    return site;
  }

  void jump(const Exit& exit, Address code) {
    mark_probe(exit.move.from, false);
    a.jump_to(code);
  }

  PatchSite jump_to_stub(const Exit& exit) {
    mark_probe(exit.move.from);
    const PatchSite jump = a.patchable_jump_later();
    jump.aim(exit.as<Exit::Edge>()->stub);
    return jump;
  }

  Address edge_probe(Exit& exit, const std::uint8_t* next) {
    Exit::Edge& edge = *exit.as<Exit::Edge>();
    const Address from = exit.move.from;
    const std::uint32_t period = warm_period(engine_);
    const bool reports_heat = exit.target <= from && period != 0;
    const bool is_fallen_into = edge.jump_end == 0;
    edge.counter_slot = engine_.contexts.add_slot(routine_, {from, exit.target});

    mark_probe(from);
    if (reports_heat && period == 1) {
      if (is_fallen_into) a.jump_to(edge.stub);
      return edge.stub;
    }
    const PatchSite to_start = is_fallen_into ? a.short_jump_later() : PatchSite{};
    const Address to_warm = a.here();
    Exit::WarmLoop* warm = nullptr;
    if (reports_heat) {
      a.unspill(rax);
      a.unspill(rcx);
      warm =
          cache.emit_exit({.target = exit.target, .reason = Exit::WarmLoop{}}).as<Exit::WarmLoop>();
    }
    const Address no_page = a.here();
    a.unspill(rcx);
    a.jump_to(edge.stub);

    if (is_fallen_into) a.land(to_start);
    const Address start = a.here();
    a.spill(rcx);
    find_page(edge.counter_slot);
    a.jrcxz_to(no_page);
    a.spill(rax);
    a.mov(a.rax, a.own(in_page(edge.counter_slot)));
    a.lea(a.rax, a.ptr[a.rax + 1]);
    a.mov(a.own(in_page(edge.counter_slot)), a.rax);
    if (reports_heat) {
      a.lea(a.ecx, a.ptr[a.rax * static_cast<int>(256 / period)]);
      a.movzx(a.ecx, a.cl);
      a.jrcxz_to(to_warm);
    }
    a.unspill(rax);
    a.unspill(rcx);
    if (next != nullptr) a.jump_to(word(next));
    if (warm != nullptr) warm->target_code = next != nullptr ? next : pointer_to(a.here());
    return start;
  }

 private:
  // Emits a check that leaves by a FirstFlop exit if the context awaits its first FLOP.
  void announce_flop(Address block) {
    mark_probe(block);
    const Address start = a.here();
    a.spill(rcx);
    a.mov(a.rcx, a.own(field::context));
    a.movzx(a.ecx, a.byte[a.rcx + offsetof(Context, awaits_flop)]);
    const PatchSite is_known = a.jrcxz_later();
    a.unspill(rcx);
    cache.emit_exit({.target = block, .reason = Exit::FirstFlop{pointer_to(start)}});
    a.land(is_known);
    a.unspill(rcx);
  }

  // Leaves in rcx the offset of the page that the thread's context has for `slot`, or 0.
  void find_page(std::uint32_t slot) {
    a.mov(a.rcx, a.own(field::context));
    a.mov(a.rcx, a.qword[a.rcx + offsetof(Context, pages)]);
    a.mov(a.ecx, a.dword[a.rcx + slot / format::slots_per_page * sizeof(Counter)]);
  }

  Xbyak::RegExp in_page(std::uint32_t slot) {
    return a.rcx + slot % format::slots_per_page * sizeof(std::int64_t);
  }

  // Emits a check that leaves by a MissingPage exit if the context has no page for `slot`.
  void require_page(const Step& step, std::uint32_t slot) {
    mark_probe(step.address());
    const Address start = a.here();
    a.spill(rcx);
    const PatchSite to_lookup = a.short_jump_later();
    const Address no_page = a.here();
    a.unspill(rcx);
    cache.emit_exit(
        {.target = step.address(), .reason = Exit::MissingPage{slot, pointer_to(start)}});
    a.land(to_lookup);
    find_page(slot);
    a.jrcxz_to(no_page);
    a.unspill(rcx);
  }

  void plain(const Step& step) {
    const x86::ValueProbe probe = x86::value_probe_of(step.instruction);
    if (!probe) return copy(step);
    const std::uint32_t slot = engine_.contexts.add_slot(routine_, {step.address(), 0});
    require_page(step, slot);
    copy_probed(step, probe, [&] {
      a.spill(rcx);
      find_page(slot);
      add_probe_value_to(probe, in_page(slot));
      a.unspill(rcx);
    });
  }

  // Returns the address of the new edge's stub.
  Address add_edge(const Move& move, Address target, PatchSite jump, bool may_be_implied = true) {
    const Address stub = cache.add_stub(
        {.move = move,
         .target = target,
         .reason = Exit::Edge{.may_be_implied = may_be_implied, .jump_end = jump.end}});
    return cache.exit(cache.next_exit() - 1).as<Exit::Edge>()->stub = stub;
  }

  [[nodiscard]] bool has_fast_dispatch() const { return warm_period(engine_) != 1; }

  // Emits an exit by a link. The fast dispatch looks for that link in a slot of the context.
  void leave(const Step& step, Address target) {
    const bool is_direct = target != Exit::in_thread;
    if (!has_fast_dispatch() || step.move().popped != 0) {
      if (!is_direct) store_target();
      cache.emit_exit({step.move(), target});
    } else if (step.kind == Step::Kind::ret) {
      cache.emit_exit({step.move()}, cache.fast_dispatch().ret);
    } else {
      const std::uint32_t slot = engine_.contexts.add_slot(
          routine_, {0, target == step.end() ? step.end() - 1 : step.address()});
      a.set(field::slot, slot);
      cache.emit_exit({.move = step.move(), .target = target, .reason = Exit::ByLink{slot}},
                      is_direct ? cache.fast_dispatch().direct : cache.fast_dispatch().indirect);
    }
  }

  void onward(const Step& step, Address target, bool may_be_implied) {
    if (!stays(target)) return leave(step, target);
    const PatchSite jump = a.patchable_jump_later();
    jump.aim(add_edge(step.move(), target, jump, may_be_implied));
  }

  [[nodiscard]] bool stays(Address target) const {
    return engine_.routines.stays_in(routine_, target);
  }

  void conditional(const Step& step, Address target) {
    const std::optional<Condition> condition = condition_of(step);
    if (condition && stays(target) && stays(step.end())) {
      const BranchPatchSite branch_site = a.branch_site();
      branch_site.jump().aim(cache.add_stub({.move = step.move(),
                                             .target = target,
                                             .reason = Exit::Branch{*condition, branch_site}}));
      return;
    }
    const PatchSite taken = branch(step, true);
    onward(step, step.end(), false);
    a.land(taken);
    onward(step, target, false);
  }

  void ending(const Step& step) {
    const std::optional<Address> target = step.target();
    if (step.needs_engine()) {
      cache.emit_exit(prepare_engine_exit(step));
      return;
    }
    Site& site = mark_rewritten(step.address(), !target || step.kind == Step::Kind::call);
    if (step.kind == Step::Kind::branch) {
      conditional(step, *target);
    } else if (target && step.kind == Step::Kind::jump) {
      onward(step, *target, true);
    } else if (target) {
      push_return_address(step);
      leave(step, *target);
    } else {
      fetch_target(step, site);
      leave(step, Exit::in_thread);
    }
  }

  Engine& engine_;
  Routine& routine_;
};

}  // namespace

void translate_block(Engine& engine, Routine& routine, BasicBlock& basic_block, Steps steps) {
  basic_block.code = BaselineEmitter(engine, routine).translate(basic_block, steps);
}

BranchPatchSite begin_branch(Engine& engine, Routine& routine, Exit& exit, bool is_taken) {
  return BaselineEmitter(engine, routine).lay_out(exit, is_taken);
}

Address emit_edge(Engine& engine, Routine& routine, Exit& exit, const std::uint8_t* next) {
  BaselineEmitter emitter(engine, routine);
  const Exit::Edge& edge = *exit.as<Exit::Edge>();
  if (!edge.may_be_implied || !engine.routines.imply(routine, {exit.move.from, exit.target}))
    return emitter.edge_probe(exit, next);
  if (next == nullptr) return emitter.a.here();
  if (edge.jump_end == 0) emitter.jump(exit, word(next));
  return word(next);
}

void emit_unconnected_edge(Engine& engine, Routine& routine, Exit& exit) {
  exit.as<Exit::Edge>()->jump_end = BaselineEmitter(engine, routine).jump_to_stub(exit).end;
}

}  // namespace eaves::engine
