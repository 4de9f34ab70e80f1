#include "engine/clients/memory_tracing/tracing_emitter.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "engine/cache/selector.hpp"
#include "engine/core/kernel_features.hpp"
#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

// The thread keeps its place in the trace buffer in this field.
constexpr std::size_t cursor_field = field::client_word;

// A loop needs registers for the cursor, for scratch, and for the count of its backward edge.
constexpr int loop_registers = 3;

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

TracingEmitter::TracingEmitter(Engine& engine, TracedCodeBlock& basic_block, Fragment& fragment,
                               Edges& edges)
    : Emitter(engine.cache, fragment, engine.settings.force_far),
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
  const TracedBlock& first = basic_block_.traced_blocks.front();
  basic_block_.backward_edge.reset();
  if (last.kind == Step::Kind::branch && last.target() == basic_block.range.begin &&
      condition_of(last) && basic_block.snapshot.empty() &&
      basic_block_.traced_blocks.size() == 1 && first.is_recorded &&
      std::popcount(first.used) + loop_registers <= int{register_count})
    basic_block_.backward_edge = edges_.size() - 1;
  place_literals();
  basic_block_.code = pointer_to(start);
}

// Emits a traced block, less any instruction that transfers control.
void TracingEmitter::traced_block(const TracedBlock& traced_block, Steps steps) {
  if (!traced_block.is_recorded) {
    for (const Step& step : steps)
      if (step.kind == Step::Kind::plain) plain(step);
    return;
  }
  RegisterSet used = traced_block.used;
  const BorrowedSet registers{{take_unused(used), cursor_field}, {take_unused(used), 0}};
  mark_probe(steps.front().address());
  borrow(registers);
  record_and_copy(traced_block, steps);
  borrowed = 0;
  give_back(registers);
}

// The first two registers are the cursor and the scratch.
void TracingEmitter::borrow(const BorrowedSet& registers) {
  cursor_ = Assembler::gpr(registers[0].reg);
  scratch_ = Assembler::gpr(registers[1].reg);
  for (const BorrowedRegister& borrowing : registers) {
    a.mov(a.own(field::borrowed_values(borrowing.reg)), Assembler::gpr(borrowing.reg));
    if (borrowing.counter != 0) a.mov(Assembler::gpr(borrowing.reg), a.own(borrowing.counter));
  }
  borrowed = static_cast<std::uint16_t>(fragment.borrowed.size());
  fragment.borrowed.push_back(registers);
}

void TracingEmitter::give_back(const BorrowedSet& registers) {
  for (const BorrowedRegister& borrowing : registers) {
    if (borrowing.counter != 0) a.mov(a.own(borrowing.counter), Assembler::gpr(borrowing.reg));
    a.mov(Assembler::gpr(borrowing.reg), a.own(field::borrowed_values(borrowing.reg)));
  }
}

// This begins and ends in a probe. The cursor moves only at the end, so a block in which the thread
// stops leaves no record.
void TracingEmitter::record_and_copy(const TracedBlock& traced_block, Steps steps) {
  recorded_bytes_ = 0;
  a.mov(scratch_, word(&traced_block));
  a.mov(next_word(), scratch_);
  a.mov(next_word(), a.rsp);
  for (const Step& step : steps) {
    record(step);
    if (step.kind == Step::Kind::plain) plain(step);
  }
  mark_probe(steps.back().address());
  a.lea(cursor_, a.ptr[cursor_ + recorded_bytes_]);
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
  a.mov(a.own(cursor_field), cursor_);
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
  if (const auto sum = probe_sums_.find(step.address()); sum != probe_sums_.end())
    return add_probe_value(probe, sum->second, static_cast<Register>(scratch_.getIdx()));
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
    basic_block_.after_loop = a.here();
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

BorrowedSet TracingEmitter::registers_for_loop(const Link& link, Steps steps) {
  RegisterSet used = basic_block_.traced_blocks.front().used;
  BorrowedSet registers{
      {take_unused(used), cursor_field}, {take_unused(used), 0}, {take_unused(used), link.counter}};
  for (const Step& step : steps) {
    const x86::ValueProbe::Kind kind = x86::value_probe_of(step.instruction).kind;
    if ((kind != x86::ValueProbe::Kind::opmask && kind != x86::ValueProbe::Kind::sign_bits) ||
        std::popcount(used) == int{register_count})
      continue;
    registers.push_back({take_unused(used), basic_block_.probe_values.at(step.address())});
    probe_sums_[step.address()] = registers.back().reg;
  }
  return registers;
}

// The loop is unrolled, so that it tests the buffer less often.
void TracingEmitter::chain_loop(const Link& link, Steps steps) {
  constexpr std::size_t most_copies = 4;
  const std::size_t copies =
      std::clamp<std::size_t>(most_unrolled_steps / steps.size(), 1, most_copies);
  const BorrowedSet registers = registers_for_loop(link, steps);
  const Xbyak::Reg64 count = Assembler::gpr(registers[2].reg);
  TracedEdge& edge = edges_[basic_block_.backward_edge.value_or(0)];
  const Address start = a.here();
  fragment.borrowed = {BorrowedSet{}};
  mark_probe(link.target);
  borrow(registers);

  const Address top = a.here();
  const PatchSite full = jump_if_full();
  std::vector<PatchSite> ends;
  for (std::size_t copy = 0; copy < copies; ++copy) {
    a.lea(count, a.ptr[count + 1]);
    record_and_copy(basic_block_.traced_blocks.front(), steps);
    mark_rewritten(steps.back().address(), true);
    ends.push_back(
        a.branch_later(static_cast<Condition>(condition_of(steps.back()).value_or(0) ^ 1)));
    mark_probe(link.target);
  }
  a.jump_to(top);

  for (const PatchSite end : ends) a.land(end);
  give_back(registers);
  a.jump_to(basic_block_.after_loop);
  a.land(full);
  give_back(registers);
  a.jump_to(edge.stub);
  place_literals();
  ++edge.targets;
  edge.last.aim(start);
}

// The highest byte of the cursor is 0 once that is not negative. Only rcx can be tested without
// changing the flags.
PatchSite TracingEmitter::jump_if_full() {
  a.mov(scratch_, cursor_);
  a.bswap(scratch_);
  a.movzx(scratch_.cvt32(), scratch_.cvt8());
  a.xchg(scratch_, a.rcx);
  const PatchSite is_full = a.jrcxz_later();
  const PatchSite has_room = a.short_jump_later();
  a.land(is_full);
  a.xchg(scratch_, a.rcx);
  const PatchSite full = a.jump_later();
  a.land(has_room);
  a.xchg(scratch_, a.rcx);
  return full;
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
