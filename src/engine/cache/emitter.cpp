#include "engine/cache/emitter.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "x86/unknown.hpp"

namespace eaves::engine {
namespace {

RegisterSet enclosing(ZydisRegister reg) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return 0;
  return only(static_cast<Register>(whole - ZYDIS_REGISTER_RAX));
}

bool is_rip_relative(const ZydisDecodedInstruction& info) {
  return (info.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0 && info.raw.disp.size == 32;
}

Address rip_relative_target(const Step& step) {
  const Address target = step.end() + step.info().raw.disp.value;
  return step.info().address_width == 32 ? static_cast<std::uint32_t>(target) : target;
}

bool fits_in_32_bits(Address value) {
  return static_cast<std::int64_t>(value) == static_cast<std::int32_t>(value);
}

// No candidate needs a REX prefix, which would turn an operand ah into spl.
Register scratch_besides(RegisterSet taken) {
  constexpr std::array candidates{rsi, rdi, rbx, rdx, rax, rcx, rbp};
  return *std::ranges::find_if(candidates, [&](Register reg) { return (taken & only(reg)) == 0; });
}

ZydisEncoderRequest request_for(const Step& step, const x86::Operands& operands) {
  ZydisEncoderRequest request{};
  ZydisEncoderDecodedInstructionToEncoderRequest(&step.info(), operands.begin(),
                                                 step.info().operand_count_visible, &request);
  return request;
}

}  // namespace

std::optional<Condition> condition_of(const Step& branch) {
  constexpr std::uint8_t first_loop_opcode = 0xe0;
  const std::uint8_t opcode = branch.info().opcode;
  return opcode < first_loop_opcode ? std::optional<Condition>(opcode & 0x0f) : std::nullopt;
}

RegisterSet registers_of(const ZydisDecodedOperand& operand) {
  if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) return enclosing(operand.reg.value);
  if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return 0;
  return enclosing(operand.mem.base) | enclosing(operand.mem.index);
}

RegisterSet registers_of(const x86::Operands& operands) {
  RegisterSet used = 0;
  for (const ZydisDecodedOperand& operand : operands) used |= registers_of(operand);
  return used;
}

Emitter::Emitter(CodeCache& cache, Fragment& fragment, bool force_far)
    : cache(cache), a(cache.assembler()), fragment(fragment), force_far_(force_far) {}

Site& Emitter::mark(Site::Kind kind, Address instruction, bool overhead) {
  return cache.mark({.node = node,
                     .fragment = &fragment,
                     .instruction = instruction,
                     .kind = kind,
                     .overhead = overhead,
                     .follows_jump = std::exchange(follows_jump, false),
                     .borrowed = borrowed});
}

Site& Emitter::mark_rewritten(Address instruction, bool overhead) {
  return mark(Site::Kind::rewritten, instruction, overhead);
}

void Emitter::mark_probe(Address instruction, bool overhead) {
  // An empty `rewritten` site is kept, because a jump that starts with a probe may be the only
  // place in its loop where a thread can stop.
  if (Site* last = cache.last_site();
      !follows_jump && last->kind == Site::Kind::rewritten && cache.start_of(*last) == a.here()) {
    last->overhead = overhead;
    return;
  }
  mark(Site::Kind::probe, instruction, overhead);
}

void Emitter::copy_bytes(Address address, std::span<const std::uint8_t> bytes) {
  const Site* last = cache.last_site();
  const bool continues = !follows_jump && last->kind == Site::Kind::copy && last->node == node &&
                         last->instruction + (a.here() - cache.start_of(*last)) == address;
  if (!continues) mark(Site::Kind::copy, address, false);
  a.append(bytes);
}

void Emitter::copy(const Step& step) {
  const ZydisDecodedInstruction& info = step.info();
  if (step.may_set_unusual_flags()) {
    mark_rewritten(step.address(), false);
    a.mov(a.own_byte(field::may_have_unusual_flags), 1);
    return a.append(step.bytes());
  }
  const bool uses_gs = step.uses_gs();
  if (!uses_gs && !is_rip_relative(info)) return copy_bytes(step.address(), step.bytes());
  if (info.meta.category == ZYDIS_CATEGORY_RDWRFSGS) return copy_gs_base_access(step);

  if (!uses_gs && !force_far_ && info.address_width == 64 && a.reaches(rip_relative_target(step))) {
    copy_bytes(step.address(), step.bytes());
    const auto distance = static_cast<std::int32_t>(rip_relative_target(step) - a.here());
    std::memcpy(pointer_to(a.here() - info.length + info.raw.disp.offset), &distance,
                sizeof distance);
    return;
  }
  Site& site = mark_rewritten(step.address(), false);
  if (info.mnemonic == ZYDIS_MNEMONIC_NOP) return a.nop();
  if (!step.instruction.is_known()) return relocate_unknown(step, site);
  const x86::Operands operands = step.instruction.operands();
  if (info.mnemonic == ZYDIS_MNEMONIC_LEA && info.operand_width == 64)
    return a.mov(Xbyak::Reg64(ZydisRegisterGetId(operands[0].reg.value)),
                 rip_relative_target(step));
  relocate(step, request_for(step, operands), registers_of(operands), site);
}

void Emitter::copy_after_probe(const Step& step, const x86::ValueProbe& probe, Address measured) {
  copy(step);
  fragment.early_probes.push_back({{measured, a.here()}, step.address(), probe});
}

void Emitter::save_repeat_count(const Step& step, std::size_t field) {
  mark_probe(step.address());
  a.mov(a.own(field), a.rcx);
}

void Emitter::copy_gs_base_access(const Step& step) {
  mark_rewritten(step.address(), false);
  const Xbyak::Reg64 reg(ZydisRegisterGetId(step.instruction.operands()[0].reg.value));
  const bool wide = step.info().operand_width == 64;
  if (step.info().mnemonic == ZYDIS_MNEMONIC_RDGSBASE) {
    a.mov(reg, a.own(field::gs_base));
    if (!wide) a.mov(reg.cvt32(), reg.cvt32());
  } else {
    a.mov(a.own(field::gs_base), reg);
    if (!wide) a.mov(a.own_dword(field::gs_base + 4), 0);
  }
}

void Emitter::relocate(const Step& step, ZydisEncoderRequest request, RegisterSet taken,
                       Site& site) {
  auto& memory =
      std::ranges::find(request.operands, ZYDIS_OPERAND_TYPE_MEMORY, &ZydisEncoderOperand::type)
          ->mem;
  const bool through_gs = step.uses_gs();
  if (is_rip_relative(step.info())) {
    memory.displacement = static_cast<std::int64_t>(rip_relative_target(step));
    const bool near = !force_far_ && !through_gs && a.reaches(memory.displacement);
    memory.base = near ? ZYDIS_REGISTER_RIP : ZYDIS_REGISTER_NONE;
    request.address_size_hint = ZYDIS_ADDRESS_SIZE_HINT_64;
    if (near || (!force_far_ && !through_gs && fits_in_32_bits(memory.displacement)))
      return a.encode(request);
  } else if (!through_gs) {
    return a.encode(request);
  }

  const Register scratch = scratch_besides(taken);
  const Xbyak::Reg64 address = Assembler::gpr(scratch);
  site.spilled |= only(scratch);
  a.spill(scratch);
  if (!through_gs) {
    a.mov(address, std::exchange(memory.displacement, 0));
  } else {
    request.prefixes &= ~ZYDIS_ATTRIB_HAS_SEGMENT_GS;
    a.mov(address, a.own(field::gs_base));
    if (memory.base != ZYDIS_REGISTER_NONE)
      a.lea(address, a.ptr[Xbyak::Reg64(ZydisRegisterGetId(memory.base)) + address]);
  }
  memory.base = zydis_register(scratch);
  a.encode(request);
  a.unspill(scratch);
}

void Emitter::relocate_unknown(const Step& step, Site& site) {
  const x86::Rebased rebased = x86::rebase_unknown(step.info(), step.bytes());
  const auto base = static_cast<Register>(rebased.base);
  site.spilled |= only(base);
  a.spill(base);
  a.mov(Assembler::gpr(base), rip_relative_target(step));
  a.append(rebased.bytes);
  a.unspill(base);
}

Address Emitter::check_bytes(const BasicBlock& basic_block) {
  if (basic_block.snapshot.empty()) return a.here();
  mark_probe(basic_block.range.begin);
  const PatchSite to_start = a.short_jump_later();
  const Address stale = a.here();
  a.unspill(rax);
  a.unspill(rcx);
  cache.emit_exit({.target = basic_block.range.begin, .reason = Exit::StaleCode{}});

  a.land(to_start);
  const Address start = a.here();
  a.spill(rax);
  a.spill(rcx);
  for (Address at = basic_block.range.begin; at < basic_block.range.end;) {
    // The loads are aligned, because the program may have switched alignment checks on.
    const std::size_t size =
        std::bit_floor(std::min<Address>({basic_block.range.end - at, at & -at, 8}));
    std::uint64_t expected = 0;
    std::memcpy(&expected, &basic_block.snapshot[at - basic_block.range.begin], size);
    a.mov(a.rax, at);
    if (size == 8) a.mov(a.rax, a.qword[a.rax]);
    if (size == 4) a.mov(a.eax, a.dword[a.rax]);
    if (size == 2) a.movzx(a.eax, a.word[a.rax]);
    if (size == 1) a.movzx(a.eax, a.byte[a.rax]);
    a.mov(a.rcx, -expected);
    a.lea(a.rcx, a.ptr[a.rcx + a.rax]);
    const PatchSite same = a.jrcxz_later();
    a.jump_to(stale);
    a.land(same);
    at += size;
  }
  a.unspill(rax);
  a.unspill(rcx);
  return start;
}

PatchSite Emitter::branch(const Step& step, bool patchable) {
  if (const auto condition = condition_of(step))
    return patchable ? a.patchable_branch_later(*condition) : a.branch_later(*condition);
  a.append(step.bytes());
  const PatchSite taken{a.here(), true};
  const PatchSite not_taken = a.short_jump_later();
  a.land(taken);
  const PatchSite jump = a.patchable_jump_later();
  a.land(not_taken);
  return jump;
}

void Emitter::branch_back(const Step& step, Address code) {
  if (const auto condition = condition_of(step)) return a.branch_to(*condition, code);
  branch(step, false).aim(code);
}

// The address is pushed in one store. Two halves could not be forwarded to the return's load.
void Emitter::push_return_address(const Step& step) {
  if (fits_in_32_bits(step.end())) return a.push(a.dword, static_cast<std::uint32_t>(step.end()));
  a.push(a.qword[a.rip]);
  literals_.push_back({{a.here()}, step.end()});
}

void Emitter::place_literals() {
  if (!literals_.empty()) a.pad_to(sizeof(Address));
  for (const Literal& literal : literals_) {
    a.land(literal.use);
    a.dq(literal.value);
  }
  literals_.clear();
}

void Emitter::fetch_target(const Step& step, Site& site) {
  site.spilled |= only(rcx);
  a.spill(rcx);
  if (step.kind == Step::Kind::ret) {
    a.pop(a.rcx);
    if (const std::uint32_t popped = step.move().popped) a.lea(a.rsp, a.ptr[a.rsp + popped]);
    return;
  }
  if (step.stub_instructions != 0 && !force_far_ && a.reaches(step.stub_pointer)) {
    a.mov(a.rcx, a.near_data(step.stub_pointer));
  } else if (step.stub_instructions != 0) {
    a.mov(a.rcx, step.stub_pointer);
    a.mov(a.rcx, a.qword[a.rcx]);
  } else if (const x86::Operands operands = step.instruction.operands();
             operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER) {
    a.mov(a.rcx, Xbyak::Reg64(ZydisRegisterGetId(operands[0].reg.value)));
  } else {
    const ZydisEncoderRequest jump = request_for(step, operands);
    ZydisEncoderRequest load{.machine_mode = jump.machine_mode, .mnemonic = ZYDIS_MNEMONIC_MOV};
    load.prefixes = jump.prefixes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS);
    load.address_size_hint = jump.address_size_hint;
    load.operand_count = 2;
    load.operands[0] = {.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg = {ZYDIS_REGISTER_RCX}};
    load.operands[1] = jump.operands[0];
    relocate(step, load, registers_of(operands) | only(rcx), site);
  }
  if (step.kind == Step::Kind::call) push_return_address(step);
}

void Emitter::store_target() {
  a.mov(a.own(field::target), a.rcx);
  a.unspill(rcx);
}

void Emitter::compare_shadow_slot(const Step& ret) {
  a.mov(a.rcx, a.own(field::shadow_top));
  a.mov(a.rcx, a.qword[a.rcx + offsetof(ShadowEntry, slot)]);
  a.not_(a.rcx);
  a.lea(a.rcx, a.ptr[a.rsp + a.rcx + 1 - (sizeof(Address) + ret.move().popped)]);
}

PatchSite Emitter::jump_if_shadowed(const Step& ret) {
  compare_shadow_slot(ret);
  return a.jrcxz_later();
}

Exit Emitter::prepare_engine_exit(const Step& step) {
  Exit exit{step.move(), step.end(), fragment.context};
  if (step.kind == Step::Kind::watched_flop) {
    exit.reason = Exit::WatchedFlop{};
    copy(step);
    mark_probe(step.address());
    return exit;
  }
  mark_rewritten(step.address(), step.kind == Step::Kind::stack_switch);
  if (step.kind != Step::Kind::stack_switch) {
    exit.reason = Exit::SystemCall{};
    if (step.kind == Step::Kind::cpuid) exit.reason = Exit::Cpuid{};
    if (step.kind == Step::Kind::mark) exit.reason = Exit::Mark{};
    return exit;
  }
  exit.reason = Exit::StackSwitch{};
  a.mov(a.own(field::left_stack), a.rsp);
  copy(step);
  mark_probe(step.address());
  return exit;
}

// Bits are counted by table, because popcnt changes the flags. The table also ignores the bits that
// an opmask may have set beyond its lanes.
void Emitter::add_popcount(const x86::ValueProbe& probe, const Xbyak::Reg64& sum,
                           const Xbyak::Reg64& bits) {
  const std::uint8_t lanes = probe.lanes;
  constexpr std::uint8_t per_table = 8;
  const std::size_t table =
      field::ones + std::countr_zero(std::min(lanes, per_table)) * sizeof(Thread::ones[0]);
  if (lanes > per_table) a.mov(a.own(field::probe_scratch), bits);
  for (std::size_t byte = 0; byte * per_table < lanes; ++byte) {
    if (byte != 0)
      a.movzx(bits.cvt32(), a.own_byte(field::probe_scratch + byte));
    else if (lanes > per_table)
      a.movzx(bits.cvt32(), bits.cvt8());
    a.movzx(bits.cvt32(), a.own_byte(bits + table));
    a.lea(sum, a.ptr[sum + bits]);
  }
}

void Emitter::load_mask(const x86::ValueProbe& probe, const Xbyak::Reg64& bits) {
  if (probe.kind == x86::ValueProbe::Kind::opmask) {
    const Xbyak::Opmask mask(probe.reg);
    if (probe.lanes == 64) return a.kmovq(bits, mask);
    if (probe.lanes == 32) return a.kmovd(bits.cvt32(), mask);
    if (probe.lanes <= 8 && __builtin_cpu_supports("avx512dq")) return a.kmovb(bits.cvt32(), mask);
    a.kmovw(bits.cvt32(), mask);
    if (probe.lanes <= 8) a.movzx(bits.cvt32(), bits.cvt8());
    return;
  }
  const bool wide = probe.lanes * probe.lane_bytes > 16;
  const Xbyak::Xmm mask = wide ? Xbyak::Ymm(probe.reg) : Xbyak::Xmm(probe.reg);
  if (probe.lane_bytes == 8) return a.vmovmskpd(bits.cvt32(), mask);
  if (probe.lane_bytes == 4) return a.vmovmskps(bits.cvt32(), mask);
  a.pmovmskb(bits.cvt32(), mask);
}

void Emitter::add_probe_value_to(const x86::ValueProbe& probe, const Xbyak::RegExp& offset) {
  a.spill(rax);
  a.spill(rdx);
  a.mov(a.rax, a.own(offset));
  add_probe_value(probe, rax, rdx);
  a.mov(a.own(offset), a.rax);
  a.unspill(rdx);
  a.unspill(rax);
}

void Emitter::add_probe_value(const x86::ValueProbe& probe, Register sum_register,
                              Register scratch_register) {
  const Xbyak::Reg64 sum = Assembler::gpr(sum_register);
  const Xbyak::Reg64 scratch = Assembler::gpr(scratch_register);
  using Kind = x86::ValueProbe::Kind;
  switch (probe.kind) {
    case Kind::none: return;
    case Kind::opmask:
    case Kind::sign_bits: load_mask(probe, scratch); return add_popcount(probe, sum, scratch);
    case Kind::mmx_sign_bits:
      a.pmovmskb(scratch.cvt32(), Xbyak::Mmx(probe.reg));
      return add_popcount(probe, sum, scratch);
    case Kind::repeats: {
      const auto load = [&](std::size_t offset) {
        if (probe.lane_bytes == 4)
          a.mov(scratch.cvt32(), a.own_dword(offset));
        else
          a.mov(scratch, a.own(offset));
      };
      load(field::repeats_before);
      a.lea(sum, a.ptr[sum + scratch]);
      load(field::repeats_after);
      a.not_(scratch);
      return a.lea(sum, a.ptr[sum + scratch + 1]);
    }
    case Kind::tile_bytes:
    case Kind::tile_products: {
      constexpr std::size_t row_bytes = field::probe_scratch + 16;
      constexpr std::size_t rows = field::probe_scratch + 48;
      const auto multiply_by_row_bytes = [&](std::size_t tile) {
        a.movzx(a.ebx, a.own_word(row_bytes + 2 * tile));
        a.mulx(a.rbx, a.rdx, a.rbx);
      };
      a.spill(rbx);
      a.sttilecfg(a.own(field::probe_scratch));
      a.movzx(a.edx, a.own_byte(rows + probe.reg));
      multiply_by_row_bytes(probe.reg);
      if (probe.kind == Kind::tile_products) multiply_by_row_bytes(probe.source);
      a.lea(sum, a.ptr[sum + a.rdx]);
      return a.unspill(rbx);
    }
  }
}

}  // namespace eaves::engine
