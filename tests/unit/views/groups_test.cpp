// Groups of functions and of processes, and the balance between processes.
#include <gmock/gmock.h>

#include "views/sample.hpp"

namespace eaves::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;
using views::Members;

Sample hybrid() {
  Sample sample;
  const NodeId main = sample.work(sample.call({}, "main"), 1);
  const NodeId region = sample.work(sample.call(main, "GOMP_parallel", 2), 20);
  sample.work(sample.loop(sample.call(region, "solve", 2), 5), 300);
  sample.work(sample.call(main, "MPI_Send", 3), 4000);
  sample.work(sample.call(main, "MPI_Recv", 4), 50'000);
  sample.work(sample.call(sample.call(main, "printf", 5), "write", 6), 600'000);
  sample.move_to("printf", "/lib/libc.so.6");
  sample.move_to("write", "/lib/libc.so.6");
  return sample;
}

TEST(Groups, MajorFoldsEverythingAndCountsEntries) {
  const Rows rows(merge({hybrid()}, {.grouping = {.major = true}}), "bottom-up");
  EXPECT_THAT(rows.texts(), UnorderedElementsAre("Application", "MPI", "OpenMP", "System"));
  EXPECT_EQ(rows.named("Application").count("self_flop"), 301);
  EXPECT_EQ(rows.named("Application").count("total_flop"), 654'321);
  EXPECT_EQ(rows.named("OpenMP").count("total_flop"), 320);
  EXPECT_EQ(rows.named("MPI").count("calls"), 7);
  EXPECT_EQ(rows.named("System").count("calls"), 5);
}

TEST(Groups, OneCanBeOpened) {
  const Rows rows(merge({hybrid()}, {.grouping = {.major = true, .opened = {"MPI"}}}), "bottom-up");
  EXPECT_THAT(rows.texts(),
              UnorderedElementsAre("Application", "MPI_Send", "MPI_Recv", "OpenMP", "System"));
}

TEST(Groups, TheUsersPatternsMatchFunctionsAndModules) {
  const views::Grouping grouping{
      .rules = {{"Talk", "MPI_*"}, {"Talk", "libc.*"}, {"Late", "MPI_Send"}}};
  const Rows rows(merge({hybrid()}, {.grouping = grouping}), "bottom-up");
  EXPECT_THAT(rows.texts(),
              UnorderedElementsAre("main", "GOMP_parallel", "solve", "loop at app.c:5", "Talk"));
  EXPECT_EQ(rows.named("Talk").count("self_flop"), 654'000);
}

// Rank r spends r seconds in `solve`; rank 0 never calls it.
std::vector<Sample> uneven_job() {
  std::vector<Sample> ranks;
  for (std::uint32_t rank = 0; rank < 4; ++rank) {
    Sample sample;
    const NodeId main = sample.time(sample.call({}, "main"), 500);
    if (rank > 0)
      sample.time(sample.work(sample.loop(sample.call(main, "solve", 2), 5), rank), 1000 * rank);
    ranks.push_back(sample.as_rank(rank, 4, rank % 2 ? "odd" : "even"));
  }
  return ranks;
}

TEST(Balance, GivesEachRanksShareAndTheSpread) {
  const views::Model model = merge(uneven_job(), {.members = Members::automatic});
  const Rows solve(model, "balance", "solve");
  EXPECT_THAT(solve.texts("process"), ElementsAre("rank 1", "rank 2", "rank 3"));
  const Row& last = solve.back();
  EXPECT_EQ(last.count("rank"), 3);
  EXPECT_EQ(last.count("calls"), 2);
  EXPECT_EQ(last.count("self_flop"), 3);
  EXPECT_EQ(last.number("self_time"), 3);
  EXPECT_EQ(last.number("self_time_per_call"), 1.5);
  EXPECT_EQ(last.number("min_time"), 0);
  EXPECT_EQ(last.number("mean_time"), 1.5);
  EXPECT_EQ(last.number("max_time"), 3);
  EXPECT_EQ(last.number("imbalance"), 100);
  EXPECT_EQ(Rows(model, "balance", "main").back().number("total_time"), 3.5);
}

TEST(Balance, GroupsProcessesByNodeOrAllTogether) {
  const Rows nodes(merge(uneven_job(), {.members = Members::node}), "balance", "solve");
  EXPECT_THAT(nodes.texts("process"), ElementsAre("node even", "node odd"));
  EXPECT_EQ(nodes[1].number("self_time"), 1 + 3);
  const Rows all(merge(uneven_job(), {.members = Members::all}), "balance", "solve");
  ASSERT_EQ(all.size(), 1);
  EXPECT_EQ(all[0].count("calls"), 6);
}

TEST(Balance, IsBetweenThreadsOutsideMpi) {
  Sample sample;
  const NodeId work = sample.call({}, "work");
  sample.time(work, 250, 0);
  sample.time(work, 750, 1);
  const Rows rows(merge({sample}, {.members = Members::automatic}), "balance");
  EXPECT_THAT(rows.texts("process"), ElementsAre("thread 0", "thread 1"));
  EXPECT_EQ(rows[0].number("imbalance"), 50);
  EXPECT_TRUE(rows[0].is_null("self_flop"));
}

TEST(Ranks, OneThatFailedSpeaksForTheJob) {
  std::vector<Sample> ranks = uneven_job();
  ranks[2].run.exit_code = 139;
  ranks[3].run.exit_code = -1;
  for (const int rank : {2, 3}) {
    ranks[rank].run.complete = false;
    ranks[rank].run.notes = {"it crashed"};
  }
  const views::Model model = merge(ranks);
  EXPECT_EQ(model.run.exit_code, 139);
  EXPECT_FALSE(model.run.complete);
  EXPECT_THAT(model.run.notes, ElementsAre("ranks 2-3: it crashed"));
}

}  // namespace
}  // namespace eaves::test
