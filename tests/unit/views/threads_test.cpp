// What is said of threads that wait or do little, and of shares of the run.
#include <gmock/gmock.h>

#include "views/sample.hpp"

namespace eaves::test {
namespace {

constexpr views::MergeOptions by_thread{.members = views::Members::thread};

// Two threads work for 2 s and 1 s, and six helpers are blocked throughout.
struct Team : Sample {
  NodeId solve = call({}, "solve");

  Team() {
    for (const std::uint32_t worker : {0, 1}) {
      time(solve, 2000 / (worker + 1), worker);
      tally(solve, worker).instructions = 1'000'000;
    }
    tally(solve, 1).wait_ns = 1000 * ms;
    const NodeId poll = call({}, "poll");
    for (std::uint32_t helper = 2; helper < 8; ++helper) {
      tally(poll, helper).instructions = 500;
      tally(poll, helper).wait_ns = 2000 * ms;
    }
  }
};

TEST(IdleThreads, DoNotCountAsWaiting) {
  const views::Model model = merge({Team()});
  const Row summary = Rows(model, "summary")[0];
  EXPECT_EQ(summary.number("wait_time"), 1);
  EXPECT_EQ(summary.number("idle_time"), 12);
  EXPECT_EQ(summary.count("idle_threads"), 6);
  EXPECT_EQ(Rows(model, "bottom-up").named("poll").number("wait_time"), 12);
}

TEST(IdleThreads, CountInTheBalanceOnlyAsPartOfATeam) {
  Team team;
  const auto solve = [&] { return Rows(merge({team}, by_thread), "balance").named("solve"); };
  team.tally(team.call(team.call({}, "helper"), "solve"), 3).instructions = 10;
  EXPECT_EQ(solve().number("min_time"), 1);
  EXPECT_EQ(solve().number("mean_time"), 1.5);
  team.tally(team.solve, 2).instructions = 10;
  EXPECT_EQ(solve().number("min_time"), 0);
  EXPECT_EQ(solve().number("imbalance"), 100);
}

TEST(Imbalance, IsUnknownFromAFewSamples) {
  Team team;
  team.time(team.call(team.solve, "brief"), 1);
  EXPECT_TRUE(Rows(merge({team}, by_thread), "balance").named("brief").is_null("imbalance"));
}

TEST(Gain, IsAShareOfComputingTimeWhateverTheWallTime) {
  Sample sample;
  sample.modules.front().path = "/home/app";  // installed programs get no advice
  const NodeId main = sample.time(sample.call({}, "main"), 1000);
  const NodeId loop = sample.loop(sample.call(main, "f"), 5, 1, 1000);
  sample.work(loop, 1000, 0, {isa::Operation::convert, isa::Precision::dual, isa::Width::scalar});
  sample.time(loop, 3000, 0, 1001);
  sample.copy(loop, profile::Experiment::Variant::unchanged, 3000);
  sample.copy(loop, profile::Experiment::Variant::no_conversions, 1000);
  for (const std::int64_t wall_ms : {4000, 40'000}) {
    sample.run.elapsed_ns = wall_ms * ms;
    const Row row = Rows(merge({sample}), "advice").at(0);
    EXPECT_NEAR(row.number("possible_gain"), 2, 1e-6);
    EXPECT_DOUBLE_EQ(row.number("possible_gain_percent"), 100 * row.number("possible_gain") / 4);
  }
}

}  // namespace
}  // namespace eaves::test
