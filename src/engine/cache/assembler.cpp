#include "engine/cache/assembler.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"

namespace eaves::engine {
namespace {

namespace opcode {
constexpr int jcc_short = 0x70;
constexpr int two_byte = 0x0f;
constexpr int jcc_near = 0x80;
constexpr int jmp_short = 0xeb;
constexpr int jmp_near = 0xe9;
constexpr int loop = 0xe2;
constexpr int jrcxz = 0xe3;
}  // namespace opcode

constexpr std::size_t short_jump_bytes = 2;

bool is_short(Address from, Address target) {
  const auto distance = static_cast<std::int64_t>(target - (from + short_jump_bytes));
  return distance == static_cast<std::int8_t>(distance);
}

ZydisEncoderRequest unary(ZydisMnemonic mnemonic, ZydisOperandType type) {
  ZydisEncoderRequest request{.machine_mode = ZYDIS_MACHINE_MODE_LONG_64, .mnemonic = mnemonic};
  request.operand_count = 1;
  request.operands[0].type = type;
  return request;
}

}  // namespace

Assembler::Assembler(Range memory) : CodeGenerator(memory.size(), pointer_to(memory.begin)) {
  const auto take = [&](auto& encoding) {
    std::copy_n(getCode(), encoding.size(), encoding.begin());
    setSize(0);
  };
  for (const Register reg : all_registers) {
    mov(own(field::spilled(reg)), gpr(reg));
    take(spills_[reg]);
    mov(gpr(reg), own(field::spilled(reg)));
    take(unspills_[reg]);
  }
  mov(own_dword(0), 0);
  take(set_);
}

void Assembler::set(std::size_t field, std::uint32_t value) {
  const std::array operands{static_cast<std::uint32_t>(field), value};
  append(set_);
  std::memcpy(pointer_to(here() - sizeof operands), &operands, sizeof operands);
}

void Assembler::save_status_flags() {
  lahf();
  seto(al);
  mov(own_dword(field::status_flags), eax);
}

void Assembler::restore_status_flags() {
  mov(eax, own_dword(field::status_flags));
  add(al, INT8_MAX);  // sets the overflow flag if seto found it set
  sahf();
}

void Assembler::complete_address_in_rcx() {
  bswap(rcx);
  add_to_rcx(__builtin_bswap32(here() >> 32));
  bswap(rcx);
}

// lea adds no more than 31 bits at a time.
void Assembler::add_to_rcx(std::int64_t addend) {
  while (addend != 0) {
    const auto part = static_cast<int>(std::clamp<std::int64_t>(addend, -INT32_MAX, INT32_MAX));
    lea(rcx, ptr[rcx + part]);
    addend -= part;
  }
}

bool Assembler::reaches(Address address) const {
  constexpr Address reach = 2 * gib - page_bytes;
  return address - here() + reach < 2 * reach;
}

PatchSite Assembler::jump_later() {
  db(opcode::jmp_near);
  dd(0);
  return {here()};
}

PatchSite Assembler::branch_later(Condition condition) {
  db(opcode::two_byte);
  db(opcode::jcc_near | condition);
  dd(0);
  return {here()};
}

PatchSite Assembler::short_jump_later() {
  dw(opcode::jmp_short);
  return {here(), true};
}

PatchSite Assembler::jrcxz_later() {
  dw(opcode::jrcxz);
  return {here(), true};
}

PatchSite Assembler::loop_later() {
  dw(opcode::loop);
  return {here(), true};
}

void Assembler::jump_to(Address target) {
  (is_short(here(), target) ? short_jump_later() : jump_later()).aim(target);
}

void Assembler::branch_to(Condition condition, Address target) {
  if (!is_short(here(), target)) return branch_later(condition).aim(target);
  dw(opcode::jcc_short | condition);
  PatchSite{here(), true}.aim(target);
}

void Assembler::jrcxz_to(Address target) { jrcxz_later().aim(target); }

void Assembler::keep_in_one_line(std::size_t bytes) {
  if (here() % cache_line + bytes > cache_line) pad_to(cache_line);
}

PatchSite Assembler::patchable_jump_later() {
  keep_in_one_line(1 + sizeof(std::int32_t));
  return jump_later();
}

PatchSite Assembler::patchable_branch_later(Condition condition) {
  keep_in_one_line(2 + sizeof(std::int32_t));
  return branch_later(condition);
}

BranchPatchSite Assembler::branch_site() {
  keep_in_one_line(sizeof(std::uint64_t));
  const BranchPatchSite branch_site{here()};
  jump_later();
  nop();
  return branch_site;
}

void BranchPatchSite::become_branch(Condition condition, Address target) const {
  std::array<std::uint8_t, sizeof(std::uint64_t)> code{};
  std::memcpy(code.data(), pointer_to(start), code.size());
  code[0] = opcode::two_byte;
  code[1] = opcode::jcc_near | condition;
  const auto distance = static_cast<std::int32_t>(target - branch().end);
  std::memcpy(&code[2], &distance, sizeof distance);
  asm volatile("movq %1, (%0)" ::"r"(start), "r"(std::bit_cast<std::uint64_t>(code)) : "memory");
}

void Assembler::encode(ZydisEncoderRequest request) {
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
  ZyanUSize length = bytes.size();
  if (ZYAN_FAILED(ZydisEncoderEncodeInstructionAbsolute(&request, bytes.data(), &length, here())))
    fail("cannot encode a rewritten {} instruction", ZydisMnemonicGetString(request.mnemonic));
  append({bytes.data(), length});
}

void Assembler::on_register(ZydisMnemonic mnemonic, const Xbyak::Reg64& reg) {
  ZydisEncoderRequest request = unary(mnemonic, ZYDIS_OPERAND_TYPE_REGISTER);
  request.operands[0].reg.value = zydis_register(static_cast<Register>(reg.getIdx()));
  encode(request);
}

void Assembler::on_area(ZydisMnemonic mnemonic, const Xbyak::Reg64& area) {
  constexpr int legacy_and_header_bytes = 576;
  ZydisEncoderRequest request = unary(mnemonic, ZYDIS_OPERAND_TYPE_MEMORY);
  request.operands[0].mem.base = zydis_register(static_cast<Register>(area.getIdx()));
  request.operands[0].mem.size = legacy_and_header_bytes;
  encode(request);
}

}  // namespace eaves::engine
