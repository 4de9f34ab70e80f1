#include "flow/static_loops.hpp"

#include <gtest/gtest.h>

#include <array>

namespace eaves::flow {
namespace {

// jmp rax; then two cases that each do `inc eax; jmp rax`.
TEST(StaticLoops, ALoopOfIndirectJumpsHasNoInstructionForItsHeader) {
  constexpr std::array<std::uint8_t, 10> code{0xff, 0xe0, 0xff, 0xc0, 0xff,
                                              0xe0, 0xff, 0xc0, 0xff, 0xe0};
  x86::Skimmer skimmer;
  const StaticLoops loops(Sweep({code, 100}, skimmer));
  EXPECT_FALSE(loops.loop_at(100));
  ASSERT_TRUE(loops.loop_at(102));
  EXPECT_EQ(loops.loop_at(102), loops.loop_at(108));
  EXPECT_EQ(loops.header_of(loops.loop_at(102)), 110);
}

}  // namespace
}  // namespace eaves::flow
