// Zydis is the reference for reading an encoding: whatever it knows must come out the same when it
// is read as if unknown. The newer encodings are those that GNU as 2.46 gives.
#include "x86/unknown.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "every_form.hpp"
#include "x86/value_probe.hpp"
#include "x86/work.hpp"

namespace eaves::x86 {
namespace {

using EncodedBytes = std::vector<std::uint8_t>;

std::optional<Instruction> as_if_unknown(const EncodedBytes& bytes) {
  Instruction instruction{};
  return decode_unknown(bytes, instruction.info) ? std::optional(instruction) : std::nullopt;
}

std::set<ZydisRegister> general_registers_in(const Instruction& instruction) {
  std::set<ZydisRegister> found;
  for (const ZydisDecodedOperand& operand : instruction.operands()) {
    const bool is_memory = operand.type == ZYDIS_OPERAND_TYPE_MEMORY;
    if (!is_memory && operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    for (const ZydisRegister part : {is_memory ? operand.mem.base : operand.reg.value,
                                     is_memory ? operand.mem.index : ZYDIS_REGISTER_NONE}) {
      const ZydisRegister whole =
          ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
      if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64) found.insert(whole);
    }
  }
  return found;
}

TEST(Unknown, EveryKnownFormOfTheseMapsHasItsLengthAndRegisters) {
  int read = 0;
  for (const Form& form : every_form()) {
    const std::optional<Instruction> unknown = as_if_unknown(form.bytes);
    if (!unknown) continue;
    ++read;
    SCOPED_TRACE(form.instruction.text());
    ASSERT_EQ(unknown->info.length, form.instruction.info.length);
    ASSERT_EQ(form.instruction.flow(), Flow::next);
    ASSERT_TRUE(std::ranges::includes(general_registers_in(*unknown),
                                      general_registers_in(form.instruction)));
  }
  EXPECT_GT(read, 5000);
}

// pshufb, vpermq and vaddpd, with all three bits that extend registers, and with none.
const std::vector<EncodedBytes> known_heads{
    {0x66, 0x0f, 0x38, 0x00},       {0x64, 0x66, 0x47, 0x0f, 0x38, 0x00},
    {0x67, 0x66, 0x0f, 0x38, 0x00}, {0xc4, 0xe3, 0xfd, 0x00},
    {0xc4, 0x03, 0xfd, 0x00},       {0x62, 0xf1, 0xcd, 0x48, 0x58},
    {0x62, 0x11, 0xcd, 0x48, 0x58}};

EncodedBytes with_operand(EncodedBytes bytes, int modrm, int sib) {
  for (const int byte : {modrm, sib, 0xf1, 0xf2, 0xf3, 0xf4, 0xf5}) bytes.push_back(byte);
  return bytes;
}

const ZydisDecodedOperandMem& memory_in(const Operands& operands) {
  return std::ranges::find(operands, ZYDIS_OPERAND_TYPE_MEMORY, &ZydisDecodedOperand::type)->mem;
}

TEST(Unknown, EveryWayOfAddressingIsRead) {
  for (const EncodedBytes& head : known_heads) {
    for (int operand = 0; operand < 0xc000; operand += (operand >> 8) % 8 == 4 ? 1 : 0x100) {
      const EncodedBytes bytes = with_operand(head, operand >> 8, operand & 0xff);
      const Instruction known = decode(bytes, 0).value();
      const Instruction unknown = as_if_unknown(bytes).value();
      const auto facts = [](const Instruction& instruction) {
        const ZydisDecodedOperandMem memory = memory_in(instruction.operands());
        return std::tuple(instruction.info.length, instruction.rip_relative_address(),
                          instruction.info.raw.disp.offset, instruction.info.raw.disp.value,
                          memory.base, memory.index, memory.segment == ZYDIS_REGISTER_FS);
      };
      ASSERT_EQ(facts(unknown), facts(known)) << known.text();
    }
  }
}

TEST(Unknown, ARebasedInstructionDiffersOnlyInItsAddress) {
  for (const EncodedBytes& head : known_heads) {
    for (int reg = 0; reg < 8; ++reg) {
      EncodedBytes bytes = with_operand(head, reg << 3 | 5, 0);
      const Instruction before = decode(bytes, 0).value();
      bytes.resize(before.info.length);
      const Rebased rebased = rebase_unknown(as_if_unknown(bytes).value().info, bytes);
      const Instruction after = decode(rebased.bytes, 0).value();
      const std::string base = ZydisRegisterGetString(ZydisRegisterEncode(
          before.info.address_width == 64 ? ZYDIS_REGCLASS_GPR64 : ZYDIS_REGCLASS_GPR32,
          rebased.base));
      std::string expected = before.text();
      const std::size_t open = expected.find('[') + 1;
      EXPECT_EQ(after.text(), expected.replace(open, expected.find(']') - open, base));
      EXPECT_NE(rebased.base, reg);
    }
  }
}

TEST(Unknown, NewExtensionsAreUnclassified) {
  const std::vector<EncodedBytes> newer{
      {0xc4, 0xe2, 0x7e, 0xb1, 0x0d, 0x40, 0x00, 0x00, 0x00},  // vbcstnebf162ps ymm1, [rip+64]
      {0xc4, 0xe2, 0xed, 0xb4, 0xcb},                          // {vex} vpmadd52luq ymm1, ymm2, ymm3
      {0xc4, 0xe2, 0x6f, 0x50, 0x0c, 0x98},                    // vpdpbssd ymm1, ymm2, [rax+rbx*4]
      {0xc4, 0xe5, 0x60, 0xfd, 0xca},                          // tdpbf8ps tmm1, tmm2, tmm3
      {0xc4, 0xe2, 0x63, 0x5c, 0xca},                          // tdpfp16ps tmm1, tmm2, tmm3
      {0xc4, 0xe3, 0x69, 0xde, 0x48, 0x08, 0x01},              // vsm3rnds2 xmm1, xmm2, [rax+8], 1
      {0xc4, 0x62, 0xa9, 0xe6, 0x0f},                          // cmpbexadd [rdi], r9, r10
      {0x48, 0x0f, 0x38, 0xfc, 0x18},                          // aadd [rax], rbx
      {0x62, 0xf5, 0x6d, 0x49, 0x58, 0x48, 0x01},              // vaddbf16 zmm1{k1}, zmm2, [rax+64]
      {0x62, 0xf3, 0xed, 0x48, 0x52, 0xcb, 0x04},              // vminmaxpd zmm1, zmm2, zmm3, 4
      {0x62, 0xf1, 0xff, 0x08, 0x2f, 0xca},                    // vcomxsd xmm1, xmm2
      {0xc4, 0xe7, 0x7b, 0xf8, 0xc0, 0x1b, 0x00, 0x00, 0x00},  // urdmsr rax, 27
  };
  for (EncodedBytes bytes : newer) {
    const std::size_t length = bytes.size();
    EXPECT_FALSE(decode(std::span(bytes).first(length - 1), 0));
    bytes.resize(ZYDIS_MAX_INSTRUCTION_LENGTH);
    const Instruction instruction = decode(bytes, 0).value();
    EXPECT_EQ(instruction.info.length, length);
    EXPECT_EQ(work_of(instruction), (Work{{isa::Operation::unclassified}, {1}}));
    EXPECT_FALSE(value_probe_of(instruction));
  }
}

TEST(Unknown, ApxIsNotRun) {
  const std::vector<EncodedBytes> apx{
      {0xd5, 0x18, 0x01, 0xc0},                    // add r16, rax
      {0x62, 0xf4, 0xfc, 0x18, 0x01, 0xcb},        // add rax, rbx, rcx
      {0x62, 0xf9, 0xed, 0x48, 0x58, 0x08},        // vaddpd zmm1, zmm2, [r16]
      {0x62, 0xf1, 0xe9, 0x48, 0x58, 0x0c, 0x08},  // vaddpd zmm1, zmm2, [rax+r17]
  };
  for (const EncodedBytes& bytes : apx) EXPECT_FALSE(decode(bytes, 0));
}

}  // namespace
}  // namespace eaves::x86
