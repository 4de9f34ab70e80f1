#include "x86/forms.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <random>
#include <tuple>

#include "x86/every_form.hpp"
#include "x86/value_probe.hpp"
#include "x86/work.hpp"

namespace eaves::x86 {
namespace {

auto facts_of(const Instruction& instruction) {
  const Work work = work_of(instruction);
  constexpr std::int64_t probe_value = 64;
  return std::tuple(instruction.flow(), instruction.info.attributes & ZYDIS_ATTRIB_IS_RELATIVE,
                    value_probe_of(instruction).kind, work.kind, work.operations.of(1, probe_value),
                    work.bytes_read.of(1, probe_value), work.bytes_written.of(1, probe_value));
}

TEST(Forms, WhatIsRememberedHoldsForAllThatIsFound) {
  const auto forms = std::make_unique<Forms<const Form*>>();
  std::size_t found = 0;
  for (const Form& form : every_form()) {
    forms->add(form.instruction, form.bytes, &form);
    for (std::size_t bit = 0; bit < 8 * form.instruction.info.length; ++bit) {
      std::vector<std::uint8_t> bytes = form.bytes;
      bytes.resize(ZYDIS_MAX_INSTRUCTION_LENGTH);
      bytes[bit / 8] ^= 1 << bit % 8;
      const auto known = forms->find(bytes);
      const std::optional<Instruction> decoded = known ? decode(bytes, 0) : std::nullopt;
      if (!decoded || !decoded->is_known()) continue;
      ++found;
      ASSERT_EQ(decoded->info.length, known->length) << decoded->text();
      ASSERT_EQ(facts_of(*decoded), facts_of(known->facts->instruction)) << decoded->text();
    }
  }
  EXPECT_GT(found, 100'000);
}

TEST(Forms, AnyBytesAreTakenForWhatZydisTakesThem) {
  const auto forms = std::make_unique<Forms<std::array<std::uint8_t, 16>>>();
  // Bytes that begin many instructions make longer ones likely.
  constexpr std::array<std::uint8_t, 12> common{0x0f, 0x0f, 0x66, 0xf2, 0xf3, 0x48,
                                                0x41, 0x67, 0x65, 0xc4, 0xc5, 0x62};
  std::mt19937 random(1);
  std::size_t found = 0;
  for (int i = 0; i < 500'000; ++i) {
    std::array<std::uint8_t, 16> bytes{};
    std::ranges::generate(bytes, std::ref(random));
    std::generate_n(bytes.begin(), random() % 4, [&] { return common[random() % common.size()]; });
    const std::optional<Instruction> decoded = decode(bytes, 0);
    if (!decoded || !decoded->is_known()) continue;
    if (const auto known = forms->find(bytes)) {
      ++found;
      ASSERT_EQ(decoded->info.length, known->length) << decoded->text();
      ASSERT_EQ(facts_of(*decoded), facts_of(decode(known->facts, 0).value())) << decoded->text();
    }
    forms->add(*decoded, bytes, bytes);
  }
  EXPECT_GT(found, 100'000);
}

TEST(Forms, AnInstructionThatIsCutShortIsNotFound) {
  const auto forms = std::make_unique<Forms<int>>();
  const std::array<std::uint8_t, 5> mov_eax_1{0xb8, 1, 0, 0, 0};
  forms->add(decode(mov_eax_1, 0).value(), mov_eax_1);
  EXPECT_TRUE(forms->find(mov_eax_1));
  EXPECT_FALSE(forms->find(std::span(mov_eax_1).first(4)));
}

}  // namespace
}  // namespace eaves::x86
