#include "x86/forms.hpp"

#include <gtest/gtest.h>

#include <memory>
#include <tuple>

#include "x86/every_form.hpp"
#include "x86/gauge.hpp"
#include "x86/work.hpp"

namespace eaves::x86 {
namespace {

auto facts_of(const Instruction& instruction) {
  const Work work = work_of(instruction);
  constexpr std::int64_t amount = 64;
  return std::tuple(instruction.info.length, instruction.flow(), gauge_of(instruction).kind,
                    work.kind, work.operations.of(1, amount), work.bytes_read.of(1, amount),
                    work.bytes_written.of(1, amount));
}

TEST(Forms, WhatIsRememberedHoldsWhateverTheDisplacementAndTheImmediate) {
  const auto forms = std::make_unique<Forms<const Form*>>();
  std::size_t found = 0;
  for (const Form& form : every_form()) {
    forms->add(form.instruction, form.bytes, &form);
    for (std::size_t i = 0; i < form.instruction.info.length; ++i) {
      std::vector<std::uint8_t> bytes = form.bytes;
      bytes.resize(ZYDIS_MAX_INSTRUCTION_LENGTH);
      bytes[i] ^= 0x35;
      const auto* entry = forms->find(bytes);
      if (entry == nullptr) continue;
      ++found;
      const std::optional<Instruction> decoded = decode(bytes, 0);
      ASSERT_TRUE(decoded) << form.instruction.text();
      ASSERT_EQ(facts_of(*decoded), facts_of(entry->facts->instruction)) << decoded->text();
    }
  }
  EXPECT_GT(found, 1000);
}

TEST(Forms, AnInstructionThatIsCutShortIsNotFound) {
  const auto forms = std::make_unique<Forms<int>>();
  const std::array<std::uint8_t, 5> mov_eax_1{0xb8, 1, 0, 0, 0};
  forms->add(decode(mov_eax_1, 0).value(), mov_eax_1);
  EXPECT_NE(forms->find(mov_eax_1), nullptr);
  EXPECT_EQ(forms->find(std::span(mov_eax_1).first(4)), nullptr);
}

}  // namespace
}  // namespace eaves::x86
