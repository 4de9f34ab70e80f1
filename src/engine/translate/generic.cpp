#include "engine/translate/generic.hpp"

#include <algorithm>

#include "engine/engine.hpp"
#include "engine/translate/emitter.hpp"

namespace eaves::engine {
namespace {

class GenericEmitter : public Emitter {
 public:
  GenericEmitter(Engine& engine, Routine& routine)
      : Emitter(engine.cache, routine.generic, engine.settings.force_far),
        engine_(engine),
        routine_(routine) {}

  const std::uint8_t* run(const Run& run, Steps steps) {
    const Address start = run.snapshot.empty() ? a.here() : check_bytes(run);
    for (const Step& step : steps) {
      if (step.skipped != 0) copy_bytes(step.address() - step.skipped, step.skipped_bytes());
      if (step.kind == Step::Kind::plain)
        plain(step);
      else
        ending(step);
    }
    if (steps.back().kind == Step::Kind::plain) {
      mark_probe(steps.back().address());
      onward(steps.back(), steps.back().end());
    }
    place_literals();
    return pointer_to(start);
  }

  Address edge_probe(Exit& edge, const std::uint8_t* next) {
    const Address from = edge.move.from;
    const std::uint32_t period = warm_period(engine_.settings.hot_threshold);
    const bool is_watched = edge.target <= from && period != 0;
    edge.slot = engine_.contexts.add_slot(routine_, {from, edge.target});

    mark_probe(from);
    if (is_watched && period == 1) return edge.resume;
    const Address warm = a.here();
    if (is_watched) {
      a.unspill(rax);
      a.unspill(rcx);
      cache.emit_exit({.target = edge.target, .kind = Exit::Kind::warm});
    }
    const Address no_page = a.here();
    a.unspill(rcx);
    a.jump_to(edge.resume);

    const Address start = a.here();
    a.spill(rcx);
    find_page(edge.slot);
    a.jrcxz_to(no_page);
    a.spill(rax);
    a.mov(a.rax, a.own(in_page(edge.slot)));
    a.lea(a.rax, a.ptr[a.rax + 1]);
    a.mov(a.own(in_page(edge.slot)), a.rax);
    if (is_watched) {
      a.lea(a.ecx, a.ptr[a.rax * static_cast<int>(256 / period)]);
      a.movzx(a.ecx, a.cl);
      a.jrcxz_to(warm);
    }
    a.unspill(rax);
    a.unspill(rcx);
    if (next != nullptr) a.jump_to(word(next));
    return start;
  }

 private:
  // Leaves in rcx the offset of the page that the thread's context has for `slot`, or 0.
  void find_page(std::uint32_t slot) {
    a.mov(a.rcx, a.own(field::context));
    a.mov(a.rcx, a.qword[a.rcx + offsetof(Context, pages)]);
    a.mov(a.ecx, a.dword[a.rcx + slot / format::slots_per_page * sizeof(Counter)]);
  }

  Xbyak::RegExp in_page(std::uint32_t slot) {
    return a.rcx + slot % format::slots_per_page * sizeof(std::int64_t);
  }

  // Leaves by a `page` exit unless the thread's context has one for `slot`.
  void require_page(const Step& step, std::uint32_t slot) {
    mark_probe(step.address());
    const Address start = a.here();
    a.spill(rcx);
    const Hole to_lookup = a.short_jump_later();
    const Address no_page = a.here();
    a.unspill(rcx);
    cache.emit_exit(
        {.target = step.address(), .kind = Exit::Kind::page, .slot = slot, .resume = start});
    a.land(to_lookup);
    find_page(slot);
    a.jrcxz_to(no_page);
    a.unspill(rcx);
  }

  void plain(const Step& step) {
    const x86::Gauge gauge = x86::gauge_of(step.instruction);
    if (!gauge) return copy(step);
    const std::uint32_t slot = engine_.contexts.add_slot(routine_, {step.address(), 0});
    require_page(step, slot);
    copy_gauged(step, gauge, [&] {
      a.spill(rcx);
      find_page(slot);
      add_amount_to(gauge, in_page(slot));
      a.unspill(rcx);
    });
  }

  // The stub for going from `step` to `target`. `jump` leads to it.
  void stub(const Step& step, Address target, Hole jump) {
    a.land(jump);
    if (!engine_.routines.stays_in(routine_, target))
      cache.emit_exit({step.move(), target});
    else
      cache.emit_exit({step.move(), target, nullptr, Exit::Kind::edge, 0, 0, jump, a.here()});
  }

  void onward(const Step& step, Address target) { stub(step, target, a.patchable_jump_later()); }

  void ending(const Step& step) {
    const std::optional<Address> target = step.target();
    if (step.needs_engine()) {
      cache.emit_exit(prepare_engine_exit(step));
      return;
    }
    Site& site = mark_rewritten(step, true);
    if (step.kind == Step::Kind::branch) {
      const Hole taken = branch(step, true);
      onward(step, step.end());
      stub(step, *target, taken);
    } else if (target && step.kind == Step::Kind::jump) {
      onward(step, *target);
    } else if (target) {
      push_return_address(step);
      cache.emit_exit({step.move(), *target});
    } else {
      fetch_target(step, site);
      store_target();
      cache.emit_exit({step.move()});
    }
  }

  Engine& engine_;
  Routine& routine_;
};

}  // namespace

std::uint32_t warm_period(std::uint32_t hot_threshold) {
  constexpr std::uint32_t usual = 64;
  return hot_threshold >= usual ? usual : std::min(hot_threshold, 1U);
}

void translate_run(Engine& engine, Routine& routine, Run& run, Steps steps) {
  run.code = GenericEmitter(engine, routine).run(run, steps);
}

Address emit_edge_probe(Engine& engine, Routine& routine, Exit& edge, const std::uint8_t* next) {
  return GenericEmitter(engine, routine).edge_probe(edge, next);
}

}  // namespace eaves::engine
