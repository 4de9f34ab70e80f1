#include "engine/clients/memory_tracing/tracing_emitter.hpp"

#include <array>

#include "engine/cache/selector.hpp"
#include "engine/core/kernel_features.hpp"
#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

// The thread keeps its place in the trace buffer in this field.
constexpr std::size_t cursor_field = field::client_word;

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

}  // namespace

TracingEmitter::TracingEmitter(Engine& engine, TracedCodeBlock& basic_block, Edges& edges)
    : Emitter(engine.cache, basic_block.fragment, engine.settings.force_far),
      engine_(engine),
      basic_block_(basic_block),
      edges_(edges) {}

void TracingEmitter::translate(const BasicBlock& basic_block, Steps steps) {
  const Address start = check_bytes(basic_block);
  const Step& last = steps.back();
  fragment.borrowed = {BorrowedSet{}};
  for (const TracedBlock& part : basic_block_.traced_blocks) {
    traced_block(part, steps.first(part.steps));
    steps = steps.subspan(part.steps);
  }
  ending(last);
  place_literals();
  basic_block_.code = pointer_to(start);
}

// Emits a traced block, less any instruction that transfers control. The cursor moves only at the
// end, so a block in which the thread stops leaves no record.
void TracingEmitter::traced_block(const TracedBlock& traced_block, Steps steps) {
  if (!traced_block.is_recorded) {
    for (const Step& step : steps)
      if (step.kind == Step::Kind::plain) plain(step);
    return;
  }
  RegisterSet used = traced_block.used;
  const BorrowedSet registers{{take_unused(used), 0}, {take_unused(used), 0}};
  cursor_ = Assembler::gpr(registers[0].reg);
  scratch_ = Assembler::gpr(registers[1].reg);
  recorded_bytes_ = 0;

  mark_probe(steps.front().address());
  for (const BorrowedRegister& borrowing : registers)
    a.mov(a.own(field::borrowed_values(borrowing.reg)), Assembler::gpr(borrowing.reg));
  a.mov(cursor_, a.own(cursor_field));
  a.mov(scratch_, word(&traced_block));
  a.mov(next_word(), scratch_);
  a.mov(next_word(), a.rsp);

  borrowed = static_cast<std::uint16_t>(fragment.borrowed.size());
  fragment.borrowed.push_back(registers);
  for (const Step& step : steps) {
    record(step);
    if (step.kind == Step::Kind::plain) plain(step);
  }
  borrowed = 0;

  mark_probe(steps.back().address());
  a.lea(cursor_, a.ptr[cursor_ + recorded_bytes_]);
  a.mov(a.own(cursor_field), cursor_);
  for (const BorrowedRegister& borrowing : registers)
    a.mov(Assembler::gpr(borrowing.reg), a.own(field::borrowed_values(borrowing.reg)));
}

Xbyak::Address TracingEmitter::next_word() {
  recorded_bytes_ += sizeof(Address);
  return a.own(cursor_ + (trace_buffer::end + recorded_bytes_ - sizeof(Address)));
}

void TracingEmitter::record(const Step& step) {
  const x86::ValueProbe probe = x86::value_probe_of(step.instruction);
  const auto accesses = x86::accesses_of(step.instruction, step.instruction.operands(), probe);
  if (!accesses.empty()) mark_probe(step.address());
  for (const x86::Access& access : accesses) {
    load_address(step, access.operand);
    a.mov(next_word(), scratch_);
    if (access.form == Form::repeated) {
      a.mov(scratch_.changeBit(8 * probe.lane_bytes), a.rcx.changeBit(8 * probe.lane_bytes));
      a.mov(next_word(), scratch_);
    } else if (access.form == Form::masked || access.form == Form::gather) {
      load_mask(probe, scratch_);
      a.mov(next_word(), scratch_);
    }
    if (access.form == Form::gather) {
      const Xbyak::Xmm indices = vector_register(access.operand.index);
      a.putSeg(a.gs);
      a.vmovups(a.ptr[cursor_ + (trace_buffer::end + recorded_bytes_)], indices);
      recorded_bytes_ += indices.getBit() / 8;
    }
  }
  if (step.stub_instructions == 0) return;
  mark_probe(step.address());
  a.mov(scratch_, step.stub_pointer);
  a.mov(next_word(), scratch_);
}

void TracingEmitter::load_address(const Step& step, const ZydisDecodedOperandMem& operand) {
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
  if (operand.segment == ZYDIS_REGISTER_GS)
    a.mov(cursor_, a.own(field::gs_base));
  else if (kernel_features.base_instructions)
    a.rdfsbase(cursor_);
  else
    a.mov(cursor_, a.own(field::fs_base));
  a.lea(scratch_, a.ptr[scratch_ + cursor_]);
  a.mov(cursor_, a.own(cursor_field));
}

void TracingEmitter::plain(const Step& step) {
  const x86::ValueProbe probe = x86::value_probe_of(step.instruction);
  if (!probe) return copy(step);
  copy_probed(step, probe, [&] { measure(step, probe); });
}

void TracingEmitter::measure(const Step& step, const x86::ValueProbe& probe) {
  Counter& counter = basic_block_.probe_values[step.address()];
  const Context& context = *basic_block_.traced_blocks.front().context;
  if (counter == 0) counter = engine_.threads.new_tally(probe_value_of(context, step.address()));
  mark_probe(step.address());
  add_probe_value_to(probe, counter);
}

void TracingEmitter::ending(const Step& step) {
  if (step.kind == Step::Kind::plain) return leave(step, step.end(), a.patchable_jump_later());
  if (step.needs_engine()) {
    cache.emit_exit(prepare_engine_exit(step));
    return;
  }
  Site& site = mark_rewritten(step.address(), true);
  const std::optional<Address> target = step.target();
  if (!target) return indirect(step, site);
  if (step.kind == Step::Kind::branch) {
    const PatchSite taken = branch(step, true);
    leave(step, step.end(), a.patchable_jump_later());
    return leave(step, *target, taken);
  }
  if (step.kind == Step::Kind::call) push_return_address(step);
  leave(step, *target, a.patchable_jump_later());
}

void TracingEmitter::indirect(const Step& step, Site& site) {
  fetch_target(step, site);
  a.mov(a.own(field::target), a.rcx);
  std::optional<PatchSite> by_shadow_entry;
  if (step.kind == Step::Kind::ret) by_shadow_entry = jump_if_shadowed(step);
  a.unspill(rcx);
  const PatchSite jump = a.patchable_jump_later();
  if (by_shadow_entry) {
    a.land(*by_shadow_entry);
    a.unspill(rcx);
  }
  leave(step, Exit::in_thread, jump);
}

void TracingEmitter::leave(const Step& step, Address target, PatchSite jump) {
  a.land(jump);
  edges_.push_back({jump, jump, a.here(), target == Exit::in_thread, basic_block_.is_shared});
  cache.emit_exit({.move = step.move(),
                   .target = target,
                   .reason = Exit::FromClient{static_cast<std::uint32_t>(edges_.size() - 1)}});
}

void TracingEmitter::chain(TracedEdge& edge, const Link& link) {
  const Address start = a.here();
  const PatchSite from = edge.last;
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

// Emits the counting of the link and the jump to this basic block. rcx has been spilled.
void TracingEmitter::take(const TracedEdge& edge, const Link& link) {
  constexpr std::size_t sign_byte = 3;
  a.movzx(a.ecx, a.own_byte(cursor_field + sign_byte));
  const PatchSite full = a.jrcxz_later();
  a.mov(a.rcx, a.own(link.counter));
  a.lea(a.rcx, a.ptr[a.rcx + 1]);
  a.mov(a.own(link.counter), a.rcx);
  if (link.context != link.source) {
    a.mov(a.rcx, word(link.context));
    a.mov(a.own(field::context), a.rcx);
  }
  a.unspill(rcx);
  a.jump_to(word(basic_block_.code));
  a.land(full);
  a.unspill(rcx);
  a.jump_to(edge.stub);
}

}  // namespace eaves::engine
