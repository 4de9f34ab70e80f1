#include "engine/watch/recorder.hpp"

#include <array>
#include <bit>

#include "engine/engine.hpp"
#include "engine/translate/selector.hpp"

namespace eaves::engine {
namespace {

using Form = x86::Access::Form;

std::optional<Xbyak::Reg32e> general_register(ZydisRegister reg) {
  const ZydisRegisterClass kind = ZydisRegisterGetClass(reg);
  if (kind != ZYDIS_REGCLASS_GPR64 && kind != ZYDIS_REGCLASS_GPR32) return std::nullopt;
  return Xbyak::Reg32e(ZydisRegisterGetId(reg), kind == ZYDIS_REGCLASS_GPR64 ? 64 : 32);
}

Xbyak::Xmm vector_register(ZydisRegister reg) {
  const int number = static_cast<std::uint8_t>(ZydisRegisterGetId(reg));
  if (ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_ZMM) return Xbyak::Zmm(number);
  return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_YMM ? Xbyak::Ymm(number) : Xbyak::Xmm(number);
}

Register take_unused(RegisterSet& used) {
  const auto reg = static_cast<Register>(register_count - 1 - std::countl_one(used));
  used |= only(reg);
  return reg;
}

}  // namespace

Recorder::Recorder(Engine& engine, WatchedRun& run, Edges& edges)
    : Emitter(engine.cache, run.fragment, engine.settings.force_far),
      engine_(engine),
      run_(run),
      edges_(edges) {}

void Recorder::translate(const Run& run, Steps steps) {
  const Address start = run.snapshot.empty() ? a.here() : check_bytes(run);
  const Step& last = steps.back();
  fragment.loans = {Loans{}};
  for (const Stretch& part : run_.stretches) {
    stretch(part, steps.first(part.steps));
    steps = steps.subspan(part.steps);
  }
  ending(last);
  place_literals();
  run_.code = pointer_to(start);
}

// The cursor moves only at the end, so a stretch in which the thread stops leaves no record. All of
// it runs here but an instruction that ends the run.
void Recorder::stretch(const Stretch& stretch, Steps steps) {
  RegisterSet used = stretch.used;
  const Loans borrowed{{take_unused(used), 0}, {take_unused(used), 0}};
  cursor_ = Assembler::gpr(borrowed[0].reg);
  scratch_ = Assembler::gpr(borrowed[1].reg);
  recorded_bytes_ = 0;

  mark_probe(steps.front().address());
  for (const Loan& loan : borrowed) a.mov(a.own(field::lent(loan.reg)), Assembler::gpr(loan.reg));
  a.mov(cursor_, a.own(field::trail_cursor));
  a.mov(scratch_, word(&stretch));
  a.mov(next_word(), scratch_);
  a.mov(next_word(), a.rsp);

  loans = static_cast<std::uint16_t>(fragment.loans.size());
  fragment.loans.push_back(borrowed);
  for (const Step& step : steps) {
    record(step);
    if (step.kind == Step::Kind::plain) plain(step);
  }
  loans = 0;

  mark_probe(steps.back().address());
  a.lea(cursor_, a.ptr[cursor_ + recorded_bytes_]);
  a.mov(a.own(field::trail_cursor), cursor_);
  for (const Loan& loan : borrowed) a.mov(Assembler::gpr(loan.reg), a.own(field::lent(loan.reg)));
}

Xbyak::Address Recorder::next_word() {
  recorded_bytes_ += sizeof(Address);
  return a.own(cursor_ + (trail::end + recorded_bytes_ - sizeof(Address)));
}

void Recorder::record(const Step& step) {
  const x86::Gauge gauge = x86::gauge_of(step.instruction);
  const auto accesses = x86::accesses_of(step.instruction, step.instruction.operands(), gauge);
  if (!accesses.empty()) mark_probe(step.address());
  for (const x86::Access& access : accesses) {
    load_address(step, access.operand);
    a.mov(next_word(), scratch_);
    if (access.form == Form::repeated) {
      a.mov(scratch_.changeBit(8 * gauge.lane_bytes), a.rcx.changeBit(8 * gauge.lane_bytes));
      a.mov(next_word(), scratch_);
    } else if (access.form == Form::masked || access.form == Form::gather) {
      load_mask(gauge, scratch_);
      a.mov(next_word(), scratch_);
    }
    if (access.form == Form::gather) {
      const Xbyak::Xmm indices = vector_register(access.operand.index);
      a.putSeg(a.gs);
      a.vmovups(a.ptr[cursor_ + (trail::end + recorded_bytes_)], indices);
      recorded_bytes_ += indices.getBit() / 8;
    }
  }
  if (step.stub_instructions == 0) return;
  mark_probe(step.address());
  a.mov(scratch_, step.stub_pointer);
  a.mov(next_word(), scratch_);
}

void Recorder::load_address(const Step& step, const ZydisDecodedOperandMem& operand) {
  const auto base = general_register(operand.base);
  const auto index = general_register(operand.index);
  auto offset = static_cast<Address>(operand.disp.value);
  if (operand.base == ZYDIS_REGISTER_RIP) offset += step.end();

  if (base || index) {
    Xbyak::RegExp sum(offset);
    if (base) sum = sum + *base;
    if (index) sum = sum + *index * std::max<int>(operand.scale, 1);
    a.lea(scratch_, a.ptr[sum]);
  } else {
    a.mov(scratch_, offset);
  }
  if (operand.segment != ZYDIS_REGISTER_FS && operand.segment != ZYDIS_REGISTER_GS) return;
  if (operand.segment == ZYDIS_REGISTER_FS)
    a.rdfsbase(cursor_);
  else
    a.mov(cursor_, a.own(field::gs_base));
  a.lea(scratch_, a.ptr[scratch_ + cursor_]);
  a.mov(cursor_, a.own(field::trail_cursor));
}

void Recorder::plain(const Step& step) {
  const x86::Gauge gauge = x86::gauge_of(step.instruction);
  if (!gauge) return copy(step);
  copy_gauged(step, gauge, [&] { measure(step, gauge); });
}

void Recorder::measure(const Step& step, const x86::Gauge& gauge) {
  Counter& counter = run_.amounts[step.address()];
  if (counter == 0) {
    const capture::ContextId context = run_.stretches.front().context->id;
    counter = engine_.threads.new_counters(1);
    engine_.journal.add(format::TallyRecord{
        {step.address(), 0, context, context, format::Meaning::Kind::amount}, counter});
  }
  mark_probe(step.address());
  add_amount_to(gauge, counter);
}

void Recorder::ending(const Step& step) {
  if (step.kind == Step::Kind::plain) return leave(step, step.end(), a.patchable_jump_later());
  if (step.needs_engine()) {
    cache.emit_exit(prepare_engine_exit(step));
    return;
  }
  Site& site = mark_rewritten(step, true);
  const std::optional<Address> target = step.target();
  if (!target) return indirect(step, site);
  if (step.kind == Step::Kind::branch) {
    const Hole taken = branch(step, true);
    leave(step, step.end(), a.patchable_jump_later());
    return leave(step, *target, taken);
  }
  if (step.kind == Step::Kind::call) push_return_address(step);
  leave(step, *target, a.patchable_jump_later());
}

void Recorder::indirect(const Step& step, Site& site) {
  fetch_target(step, site);
  a.mov(a.own(field::target), a.rcx);
  std::optional<Hole> by_detour;
  if (step.kind == Step::Kind::ret) {
    a.mov(a.rcx, a.own(field::detour));
    a.mov(a.rcx, a.qword[a.rcx + offsetof(Detour, slot)]);
    a.not_(a.rcx);
    a.lea(a.rcx, a.ptr[a.rsp + a.rcx + 1 - (sizeof(Address) + step.move().popped)]);
    by_detour = a.jrcxz_later();
  }
  a.unspill(rcx);
  const Hole jump = a.patchable_jump_later();
  if (by_detour) {
    a.land(*by_detour);
    a.unspill(rcx);
  }
  leave(step, Exit::in_thread, jump);
}

void Recorder::leave(const Step& step, Address target, Hole jump) {
  a.land(jump);
  edges_.push_back({jump, jump, a.here(), target == Exit::in_thread, run_.is_shared});
  cache.emit_exit({.move = step.move(),
                   .target = target,
                   .kind = Exit::Kind::watched,
                   .slot = static_cast<std::uint32_t>(edges_.size() - 1)});
}

void Recorder::chain(Edge& edge, const Link& link) {
  const Address start = a.here();
  const Hole from = edge.last;
  mark_probe(link.target);
  a.spill(rcx);
  if (edge.is_indirect) {
    a.mov(a.rcx, a.own(field::target));
    const std::array only_case{Selector::Case{link.target, 1}};
    Selector(a).select(only_case, 1, [&](std::size_t) { take(edge, link); });
    a.unspill(rcx);
    edge.last = a.patchable_jump_later();
    edge.last.aim(edge.stub);
  } else {
    take(edge, link);
  }
  ++edge.targets;
  from.aim(start);
}

// With rcx spilled.
void Recorder::take(const Edge& edge, const Link& link) {
  constexpr std::size_t sign_byte = 3;
  a.movzx(a.ecx, a.own_byte(field::trail_cursor + sign_byte));
  const Hole full = a.jrcxz_later();
  a.mov(a.rcx, a.own(link.counter));
  a.lea(a.rcx, a.ptr[a.rcx + 1]);
  a.mov(a.own(link.counter), a.rcx);
  if (link.context != link.source) {
    a.mov(a.rcx, word(link.context));
    a.mov(a.own(field::context), a.rcx);
  }
  a.unspill(rcx);
  a.jump_to(word(run_.code));
  a.land(full);
  a.unspill(rcx);
  a.jump_to(edge.stub);
}

}  // namespace eaves::engine
