#include "memory/strides.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <vector>

#include "memory/pattern.hpp"

namespace eaves::memory {
namespace {

struct Loop {
  // One entry of the loop. In an iteration with address 0 the instruction does not run.
  void run(const std::vector<Address>& addresses, bool from_start = true) {
    for (const Address address : addresses) {
      trips.pass(std::exchange(from_start, false), burst);
      if (address != 0) strides.see(address, trips, burst);
    }
  }

  void expect_only(std::int64_t bytes, std::int64_t count) const {
    EXPECT_EQ(strides.summary().common[0].bytes, bytes);
    EXPECT_EQ(strides.summary().common[0].count, count);
    EXPECT_EQ(strides.summary().steps(), count);
  }

  Trips trips;
  Strides strides;
  std::uint64_t burst = 1;
};

TEST(Strides, LeavesOutRestarts) {
  Loop loop;
  for (const Address row : {1000, 5000, 1700}) loop.run({row, row + 8});
  loop.expect_only(8, 3);
}

TEST(Strides, TakesRestartsWhereThereIsNothingElse) {
  Loop loop;
  for (const Address row : {1000, 2000, 3000}) loop.run({row});
  loop.expect_only(1000, 2);
}

TEST(Strides, LeavesOutTheGapBetweenBursts) {
  Loop loop;
  loop.run({800, 792, 784});
  ++loop.burst;
  loop.run({400, 392, 384}, false);
  loop.expect_only(-8, 4);
}

TEST(Strides, AllowsForMissedIterations) {
  Loop indexed;
  indexed.run({8, 0, 24, 32, 0, 0, 56});
  indexed.expect_only(8, 3);
  Loop packed;
  packed.run({8, 16, 0, 24, 0, 0, 32});
  packed.expect_only(8, 3);
}

TEST(Strides, CallsAStepIrregularUnlessItRepeats) {
  Loop loop;
  loop.run({8, 16, 24, 32, 96, 40, 400});
  EXPECT_EQ(loop.strides.summary().common[0].count, 3);
  EXPECT_EQ(loop.strides.summary().irregular, 3);
}

TEST(Strides, CountsMoreStridesThanItCanName) {
  Loop loop;
  for (Address step = 8; step <= 80; step += 8) loop.run({8, 8 + step, 8 + 2 * step});
  EXPECT_EQ(loop.strides.summary().steps(), 20);
  EXPECT_EQ(loop.strides.summary().irregular, 0);
}

TEST(Trips, CountsOnlyEntriesThatWereSeenWhole) {
  Loop loop;
  loop.run({0}, false);
  loop.run({0, 0, 0});
  loop.run({0, 0, 0, 0, 0});
  loop.run({0, 0});  // the burst may have ended inside it
  ++loop.burst;
  loop.run({0});
  EXPECT_EQ(loop.trips.fewest, 3);
  EXPECT_EQ(loop.trips.most, 5);
}

TEST(Copies, AreUnrolledOnlyIfEvenlySpaced) {
  EXPECT_EQ(unrolling_of(std::vector<Copy>{{1000, 8}, {1040, 8}, {1080, 8}}, -120), 3);
  EXPECT_EQ(unrolling_of(std::vector<Copy>{{0, 8}, {8, 8}, {32, 8}, {40, 8}}, 64), 2);
  EXPECT_EQ(unrolling_of(std::vector<Copy>{{0, 8}, {8, 8}}, 32), 1);
}

TEST(Copies, AreDenseIfTheyCoverTheStep) {
  EXPECT_TRUE(is_dense(std::vector<Copy>{{8, 32}, {40, 16}, {56, 16}}, 64));
  EXPECT_FALSE(is_dense(std::vector<Copy>{{8, 32}, {40, 16}}, 64));
}

TEST(Strides, ManyIterationsAtOnceAreLikeOneAfterAnother) {
  // Four steps of 8, two that fit nothing, and three of 24. Every other word is not an address.
  const std::array<Address, 20> words{800,  0, 808, 0, 816, 0, 824, 0, 832, 0,
                                      4000, 0, 96,  0, 120, 0, 144, 0, 168, 0};
  Trips trips;
  Strides strides;
  trips.pass(true, 1);
  strides.see(words[0], trips, 1);
  strides.see_iterations(&words[2], 2, 9, trips);

  const Strides::Summary summary = strides.summary();
  EXPECT_EQ(std::pair(summary.common[0].bytes, summary.common[0].count), std::pair(8L, 4L));
  EXPECT_EQ(std::pair(summary.common[1].bytes, summary.common[1].count), std::pair(24L, 3L));
  EXPECT_EQ(summary.irregular, 2);
  EXPECT_EQ(strides.executions(), 10);
  EXPECT_EQ(strides.last(), 168);
}

RC_GTEST_PROP(Strides, AnyIterationsAtOnceAreLikeOneAfterAnother, ()) {
  Trips trips;
  Strides singly;
  Strides at_once;
  const auto address = rc::gen::inRange<Address>(1000, 1005);
  using Entry = std::vector<Address>;
  for (const Entry& entry : *rc::gen::container<std::vector<Entry>>(
           rc::gen::nonEmpty(rc::gen::container<Entry>(address)))) {
    trips.pass(true, 1);
    singly.see(entry[0], trips, 1);
    at_once.see(entry[0], trips, 1);
    at_once.see_iterations(entry.data() + 1, 1, entry.size() - 1, trips);
    for (const Address next : std::span(entry).subspan(1)) {
      trips.pass(false, 1);
      singly.see(next, trips, 1);
    }
  }
  const auto figures = [](const Strides& strides) {
    const Strides::Summary summary = strides.summary();
    return std::tuple(strides.executions(), strides.last(), summary.irregular, summary.steps(),
                      summary.common[0].bytes, summary.common[0].count);
  };
  RC_ASSERT(figures(at_once) == figures(singly));
}

}  // namespace
}  // namespace eaves::memory
