// Elapsed time, roofs and the instruction mix.
#include <gmock/gmock.h>

#include "views/sample.hpp"

namespace eaves::test {
namespace {

using isa::Operation;
using isa::Precision;
using isa::Width;

constexpr std::int64_t giga = 1'000'000'000;

struct Kernel : Sample {
  NodeId node = loop(call({}, "f"), 5);

  Kernel() { add_roofs(); }
};

Row dot(const std::vector<Sample>& ranks) { return Rows(merge(ranks), "roofline").at(0); }

TEST(Elapsed, ThreadsSideBySideTakeAsLongAsTheBusiest) {
  Kernel kernel;
  kernel.work(kernel.node, 8 * giga, giga);
  kernel.time(kernel.node, 1000, 0, 500);
  kernel.time(kernel.node, 2000, 1, 1);
  const Row row = dot({kernel});
  EXPECT_EQ(row.number("time"), 3);
  EXPECT_EQ(row.number("elapsed"), 2);
  EXPECT_EQ(row.number("gflops"), 4);
  EXPECT_EQ(row.count("threads"), 2);
  EXPECT_DOUBLE_EQ(row.number("percent_of_roof"), 100 * 4.0 / 80);
}

TEST(Elapsed, OnlyTheOverlapIsShared) {
  Kernel kernel;
  kernel.work(kernel.node, 1);
  kernel.time(kernel.node, 500, 3, 5000);
  // These three cover three seconds, and no more than two of them run at once.
  kernel.time(kernel.node, 1000, 0, 100);
  kernel.time(kernel.node, 1500, 1, 900);
  kernel.time(kernel.node, 1100, 2, 2000);
  EXPECT_EQ(dot({kernel}).number("elapsed"), 3 + 0.5);
  EXPECT_EQ(dot({kernel}).count("threads"), 2);
  EXPECT_EQ(Rows(merge({kernel}), "bottom-up").named("f").number("elapsed"), 3.5);
}

TEST(Elapsed, AThreadThatSpansOthersDoesNotJoinThem) {
  Kernel kernel;
  kernel.work(kernel.node, 1);
  kernel.time(kernel.node, 100);
  kernel.tally(kernel.node).last_ns = 5000 * ms;
  for (std::uint32_t child = 1; child <= 4; ++child)
    kernel.time(kernel.node, 500, child, 1000 * child);
  EXPECT_EQ(dot({kernel}).number("elapsed"), 2);
}

TEST(Elapsed, ARelayIsOneThreadAtATime) {
  Kernel kernel;
  kernel.work(kernel.node, 1);
  for (std::uint32_t leg = 0; leg < 10; ++leg) kernel.time(kernel.node, 101, leg, 1 + 100 * leg);
  EXPECT_DOUBLE_EQ(dot({kernel}).number("elapsed"), 1.001);
  EXPECT_EQ(dot({kernel}).count("threads"), 1);
}

TEST(Elapsed, RanksShareTheClockOfTheirHost) {
  Kernel early;
  Kernel late;
  early.time(early.work(early.node, giga), 1000, 0, 1);
  late.time(late.work(late.node, giga), 1000, 0, 2000);
  const Row in_turn = dot({early.as_rank(0, 2), late.as_rank(1, 2)});
  EXPECT_EQ(in_turn.number("gflops"), 1);
  EXPECT_EQ(in_turn.count("threads"), 1);

  const Row apart = dot({early.as_rank(0, 2, "x"), late.as_rank(1, 2, "y")});
  EXPECT_EQ(apart.number("gflops"), 2);
  const Row dealt_round = dot({early.as_rank(0, 4, "x"), early.as_rank(1, 4, "y"),
                               late.as_rank(2, 4, "x"), late.as_rank(3, 4, "y")});
  EXPECT_EQ(dealt_round.number("elapsed"), 2);
  EXPECT_EQ(dealt_round.count("threads"), 2);
}

TEST(Elapsed, MoreThreadsThanCpusTakeTurns) {
  Kernel kernel;
  kernel.run.cpus = 2;
  kernel.work(kernel.node, 1);
  for (std::uint32_t thread = 0; thread < 8; ++thread) kernel.time(kernel.node, 1000, thread);
  EXPECT_EQ(dot({kernel}).number("elapsed"), 4);
}

TEST(Roof, AllowsForRanksAndNodes) {
  Kernel kernel;
  kernel.time(kernel.work(kernel.node, 10 * giga, giga), 1000);
  const Row shared = dot({kernel.as_rank(0, 2), kernel.as_rank(1, 2)});
  EXPECT_EQ(shared.number("gflops"), 20);
  EXPECT_EQ(shared.number("roof_gflops"), 80);

  const Row spread = dot({kernel.as_rank(0, 4, "x"), kernel.as_rank(1, 4, "y"),
                          kernel.as_rank(2, 4, "x"), kernel.as_rank(3, 4, "y")});
  EXPECT_EQ(spread.number("roof_gflops"), 160);
}

TEST(Roof, IsTheFastestMemoryAtLowIntensity) {
  Kernel kernel;
  kernel.time(kernel.work(kernel.node, giga, 10 * giga), 1000);
  const Row row = dot({kernel});
  EXPECT_EQ(row.text("roof"), "L1");
  EXPECT_DOUBLE_EQ(row.number("roof_gflops"), 20);
  EXPECT_EQ(row.text("nearest_roof"), "DRAM");
  EXPECT_FALSE(row.flag("uncertain"));
}

TEST(Roof, FollowsThePrecision) {
  Kernel kernel;
  kernel.time(kernel.work(kernel.node, 2 * giga, 0, {Operation::add, Precision::single}), 3);
  EXPECT_EQ(dot({kernel}).text("roof"), "SP 256-bit FMA");
  EXPECT_EQ(dot({kernel}).number("roof_gflops"), 80);
  EXPECT_TRUE(dot({kernel}).flag("uncertain"));

  // 2 GFLOP at 80 and 1 at 40 take 1/20 s.
  kernel.work(kernel.node, giga);
  EXPECT_DOUBLE_EQ(dot({kernel}).number("roof_gflops"), 60);
}

TEST(Roof, ARateAboveItIsUncertain) {
  Kernel kernel;
  kernel.time(kernel.work(kernel.node, 100 * giga), 1000);
  const views::Model model = merge({kernel});
  for (const char* view : {"roofline", "bottom-up", "top-down", "analytics"}) {
    const Row row = Rows(model, view).named("loop at app.c:5");
    EXPECT_TRUE(row.flag("above_roof") && row.flag("uncertain")) << view;
  }
  const views::Table table = views::make_report(views::view_named("roofline"), model).rows;
  for (const char* key : {"gflops", "percent_of_roof"})
    EXPECT_EQ(table.find(key)->mark(0), views::Mark::uncertain) << key;
  EXPECT_THAT(Rows(model, "advice").texts("rule"), testing::Not(testing::Contains("at-roof")));
}

TEST(Roof, FromABusyMachineIsProvisional) {
  Kernel kernel;
  kernel.time(kernel.work(kernel.node, 36 * giga), 1000);
  kernel.copy(kernel.node, profile::Experiment::Variant::unchanged, 1000);
  EXPECT_FALSE(dot({kernel}).flag("roof_provisional"));
  for (machine::Roof& roof : kernel.roofs) roof.spread = 0.4;
  EXPECT_TRUE(dot({kernel}).flag("roof_provisional"));
  EXPECT_THAT(Rows(merge({kernel}), "advice").texts("evidence"),
              testing::Contains(testing::HasSubstr("busy machine")));
}

TEST(Roof, FromFewerCoresThanTheRowHadIsNotUsed) {
  Kernel kernel;
  kernel.work(kernel.node, giga);
  for (std::uint32_t thread = 0; thread < 4; ++thread) kernel.time(kernel.node, 1000, thread);
  kernel.machine.cores = 2;
  EXPECT_EQ(dot({kernel}).number("roof_gflops"), 80);
  kernel.machine.cores = 4;
  EXPECT_TRUE(dot({kernel}).is_null("roof_gflops"));
}

TEST(Roof, GivesNoRateWithoutASample) {
  Kernel kernel;
  kernel.work(kernel.node, 10, 10);
  EXPECT_TRUE(dot({kernel}).is_null("gflops"));
  EXPECT_TRUE(dot({kernel}).is_null("percent_of_roof"));
}

TEST(Analytics, SplitsTheFlopsAndCountsTheRest) {
  Sample sample;
  const NodeId node = sample.loop(sample.call({}, "f"), 5, 4, 100);
  sample.tally(node).instructions = 100;
  sample.mixes = {{node, {{Operation::fma, Precision::dual, Width::v512}, 10, 60, 80, 30}},
                  {node, {{Operation::add, Precision::single, Width::scalar}, 20, 20}},
                  {node, {{Operation::compare, Precision::dual, Width::scalar}, 5, 5}},
                  {node, {{Operation::integer, Precision::none, Width::v256}, 2, 16}}};
  const views::Model model = merge({sample});
  const Row row = Rows(model, "analytics", "app.c:5")[0];
  EXPECT_EQ(row.count("self_flop"), 80);
  EXPECT_EQ(row.count("flop_dp"), 60);
  EXPECT_EQ(row.count("flop_scalar"), 20);
  EXPECT_EQ(row.count("flop_compare"), 0);
  EXPECT_EQ(row.count("integer_operations"), 16);
  EXPECT_EQ(row.number("fma_percent"), 75);
  EXPECT_EQ(row.number("lane_use_percent"), 37.5);
  EXPECT_EQ(row.number("mean_trip_count"), 25);
  const Rows mix(*std::get<std::shared_ptr<const views::Table>>(row.at("mix")));
  EXPECT_EQ(mix.named("general-purpose").count("self_instructions"), 100 - 37);

  const views::Model advisor = merge({sample}, {.flop_rule = isa::FlopRule::advisor});
  EXPECT_EQ(Rows(advisor, "summary")[0].count("flop"), 85);
}

TEST(HottestLoops, AFirmTimeOutweighsCountsAndAFewSamplesDoNot) {
  const auto slow_outweighs_busy = [](std::int64_t slow_ms) {
    Sample sample;
    const NodeId main = sample.time(sample.call({}, "main"), 4 * slow_ms);
    sample.time(sample.call(main, "slow"), slow_ms);
    sample.work(sample.call(main, "busy"), giga);
    const views::Model model = merge({sample});
    const views::Table table = views::hottest_dots(model, {});
    EXPECT_THAT(Rows(table).texts(), testing::ElementsAre("main", "slow", "busy"));
    return table.weight(1) > table.weight(2);
  };
  EXPECT_TRUE(slow_outweighs_busy(200));
  EXPECT_FALSE(slow_outweighs_busy(2));
}

TEST(Lines, AreSummedOverFunctionsAndRanks) {
  Sample sample;
  sample.call(sample.call({}, "f<int>"), "f<char>");
  sample.lines = {{sample.function("f<int>"), {{0}, 7}, 1, 10, 11, 80},
                  {sample.function("f<char>"), {{0}, 7}, 1, 200, 220, 8}};
  const std::vector ranks{sample.as_rank(0, 2), sample.as_rank(1, 2)};
  const Rows rows(merge(ranks), "lines");
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].count("flop"), 420);
  EXPECT_EQ(Rows(merge(ranks), "lines", "f<int>")[0].count("bytes"), 160);
  EXPECT_EQ(Rows(merge(ranks, {.flop_rule = isa::FlopRule::advisor}), "lines")[0].count("flop"),
            462);
}

}  // namespace
}  // namespace eaves::test
