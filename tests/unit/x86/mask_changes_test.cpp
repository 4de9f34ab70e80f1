// Holds may_change() against this processor: every vector instruction that it has is run once.
#include <gtest/gtest.h>
#include <xbyak/xbyak.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>
#include <numeric>

#include "x86/every_form.hpp"
#include "x86/value_probe.hpp"

namespace eaves::x86 {
namespace {

struct MaskRegisters {
  std::array<std::uint64_t, 8> opmasks;
  std::array<std::array<std::uint8_t, 32>, 16> vectors;
};

// Loads the registers, runs one instruction, and stores them.
class Trial : public Xbyak::CodeGenerator {
 public:
  void run(const Form& form, MaskRegisters& registers, bool has_opmasks) {
    reset();
    const std::array kept{rbx, rbp};
    for (const Xbyak::Reg64& reg : kept) push(reg);
    mov(r11, rdi);  // no form uses r8 to r15
    const auto vector = [&](int i) {
      return ptr[r11 + offsetof(MaskRegisters, vectors) + 32L * i];
    };
    for (int i = 0; i < 16; ++i) vmovdqu(Xbyak::Ymm(i), vector(i));
    for (int i = 0; i < 8 && has_opmasks; ++i) kmovq(Xbyak::Opmask(i), ptr[r11 + 8L * i]);
    db(form.bytes.data(), form.instruction.info.length);
    for (int i = 0; i < 16; ++i) vmovdqu(vector(i), Xbyak::Ymm(i));
    for (int i = 0; i < 8 && has_opmasks; ++i) kmovq(ptr[r11 + 8L * i], Xbyak::Opmask(i));
    emms();
    for (const Xbyak::Reg64& reg : {kept[1], kept[0]}) pop(reg);
    ret();
    getCode<void (*)(MaskRegisters*)>()(&registers);
  }
};

bool works_on_vector_registers_alone(const Instruction& instruction) {
  bool is_vector = instruction.info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
  for (const ZydisDecodedOperand& operand : instruction.operands()) {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) return false;
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    if (ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value) ==
        ZYDIS_REGISTER_RSP)
      return false;
    is_vector |= ZydisRegisterGetClass(operand.reg.value) == ZYDIS_REGCLASS_XMM;
  }
  return is_vector;
}

sigjmp_buf unsupported;

// Returns false if the processor lacks the instruction.
bool try_running(Trial& trial, const Form& form, MaskRegisters& registers, bool has_opmasks) {
  if (sigsetjmp(unsupported, 1) != 0) return false;  // NOLINT(cert-err52-cpp)
  trial.run(form, registers, has_opmasks);
  return true;
}

TEST(MaskChanges, EveryRegisterThatTheProcessorChangesIsForeseen) {
  if (!__builtin_cpu_supports("avx")) GTEST_SKIP() << "needs AVX";
  const bool has_opmasks = __builtin_cpu_supports("avx512bw") != 0;
  MaskRegisters before{};
  std::iota(before.opmasks.begin(), before.opmasks.end(), 0x9e37'79b9'7f4a'7c15);
  for (std::size_t i = 0; i < before.vectors.size(); ++i)
    std::iota(before.vectors[i].begin(), before.vectors[i].end(), 37 * i + 1);

  const auto usual = std::signal(SIGILL, [](int) { siglongjmp(unsupported, 1); });
  Trial trial;
  int tried = 0;
  for (const Form& form : every_form()) {
    MaskRegisters after = before;
    if (!works_on_vector_registers_alone(form.instruction) ||
        !try_running(trial, form, after, has_opmasks))
      continue;
    ++tried;
    const auto check = [&](ValueProbe::Kind kind, const auto& old_values, const auto& new_values) {
      for (std::size_t i = 0; i < old_values.size(); ++i)
        EXPECT_TRUE(old_values[i] == new_values[i] ||
                    may_change(form.instruction, {kind, static_cast<std::uint8_t>(i)}))
            << form.instruction.text() << " changes register " << i;
    };
    check(ValueProbe::Kind::opmask, before.opmasks, after.opmasks);
    check(ValueProbe::Kind::sign_bits, before.vectors, after.vectors);
  }
  std::signal(SIGILL, usual);
  EXPECT_GT(tried, 500);
}

TEST(MaskChanges, AnIntersectionWritesAPairOfMasks) {
  // vp2intersectq k2, zmm0, zmm0
  const auto instruction =
      decode(std::array<std::uint8_t, 6>{0x62, 0xf2, 0xff, 0x48, 0x68, 0xd0}, 0);
  ASSERT_TRUE(instruction);
  for (std::uint8_t mask = 1; mask < 8; ++mask)
    EXPECT_EQ(may_change(*instruction, {ValueProbe::Kind::opmask, mask}), mask == 2 || mask == 3);
}

}  // namespace
}  // namespace eaves::x86
