#include "machine/roofs.hpp"

#include <gtest/gtest.h>

namespace eaves::machine {
namespace {

Roof fma(std::uint32_t threads, double value, isa::Precision precision = isa::Precision::dual) {
  return {Roof::Kind::compute, {Resource::fma, isa::Width::v256}, precision, threads, value};
}

Roof dram(std::uint32_t threads, double value) {
  return {Roof::Kind::memory, {Resource::dram}, isa::Precision::none, threads, value};
}

TEST(RoofsFor, GivesEachMeasuredRoofOfThatThreadCount) {
  const auto roofs = roofs_for({fma(1, 50), fma(1, 100, isa::Precision::single), dram(1, 20),
                                fma(8, 330), fma(8, 660, isa::Precision::single), dram(8, 70)},
                               8);
  ASSERT_EQ(roofs.size(), 3);
  EXPECT_EQ(roofs[0].value, 330);
  EXPECT_EQ(roofs[1].value, 660);
  EXPECT_EQ(roofs[2].value, 70);
  for (const Roof& roof : roofs) EXPECT_FALSE(roof.scaled);
}

TEST(RoofsFor, InterpolatesBetweenTheNearestCountsAndSaysSo) {
  const Roof roof = roofs_for({fma(1, 50), fma(8, 300), fma(4, 200), fma(16, 400)}, 5).at(0);
  EXPECT_DOUBLE_EQ(roof.value, 225);
  EXPECT_EQ(roof.threads, 5);
  EXPECT_TRUE(roof.scaled);
}

TEST(RoofsFor, DramGrowsWithTheThreadsUntilItSaturates) {
  const std::vector measured{dram(1, 20), dram(16, 70)};
  EXPECT_DOUBLE_EQ(roofs_for(measured, 3).at(0).value, 60);
  EXPECT_DOUBLE_EQ(roofs_for(measured, 4).at(0).value, 70);
}

TEST(RoofsFor, ThreadsWithoutACoreRaiseNoRoof) {
  const Roof roof = roofs_for({fma(1, 50), fma(2, 98)}, 64).at(0);
  EXPECT_EQ(roof.value, 98);
  EXPECT_TRUE(roof.scaled);
}

TEST(RoofsFor, ScalesDownFromTheOnlyCount) {
  EXPECT_DOUBLE_EQ(roofs_for({fma(4, 200)}, 1).at(0).value, 50);
}

TEST(RoofsFor, NoRoofsGiveNone) { EXPECT_TRUE(roofs_for({}, 2).empty()); }

}  // namespace
}  // namespace eaves::machine
