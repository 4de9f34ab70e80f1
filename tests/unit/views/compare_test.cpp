#include "views/compare/compare.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "views/sample.hpp"

namespace eaves::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;
using views::Comparison;
using views::Model;

Rows compare(const Model& a, const Model& b, std::string_view operation = "B/A",
             std::string_view view = "bottom-up", const std::vector<views::Rename>& renames = {}) {
  return Rows(Comparison(views::view_named(view), a, b, {}, renames).report(operation).rows);
}

Sample program(std::int64_t flop, const std::vector<std::string>& mpi_calls) {
  Sample sample;
  const NodeId main = sample.call({}, "main");
  sample.work(sample.call(main, "solve"), flop);
  for (const std::string& name : mpi_calls) sample.call(main, name, 10);
  return sample;
}

struct Compare : testing::Test {
  Sample before = program(100, {"MPI_Sendrecv"});
  Sample after = program(25, {"MPI_Isend", "MPI_Recv", "MPI_Waitall"});
  Model a = merge({before});
  Model b = merge({after});
};

TEST_F(Compare, AppliesEachOperation) {
  const auto solve = [&](std::string_view operation) {
    return compare(a, b, operation).named("solve");
  };
  EXPECT_EQ(solve("B/A").number("self_flop"), 0.25);
  EXPECT_EQ(solve("A/B").number("self_flop"), 4);
  EXPECT_EQ(solve("B-A").count("self_flop"), -75);
  EXPECT_EQ(solve("A-B").count("self_flop"), 75);
  EXPECT_EQ(solve("A").count("self_flop"), 100);
  EXPECT_EQ(solve("B").count("self_flop"), 25);
  EXPECT_EQ(solve("B/A").text("self_bytes"), "undefined");
  EXPECT_TRUE(solve("B/A").is_null("iterations"));
}

TEST_F(Compare, SaysWhichSideIsMissing) {
  for (const char* view : {"bottom-up", "top-down"}) {
    EXPECT_THAT(
        compare(a, b, "B/A", view).texts(),
        UnorderedElementsAre("main", "solve", "MPI_Sendrecv; B unmapped", "A unmapped; MPI_Isend",
                             "A unmapped; MPI_Recv", "A unmapped; MPI_Waitall"));
  }
  for (const char* operation : {"B/A", "A/B", "B-A", "A-B", "A"}) {
    EXPECT_EQ(compare(a, b, operation).named("A unmapped; MPI_Recv").text("calls"), "A missing");
  }
  EXPECT_EQ(compare(a, b, "B").named("A unmapped; MPI_Recv").count("calls"), 10);
  EXPECT_EQ(compare(a, b, "B").named("MPI_Sendrecv; B unmapped").text("calls"), "B missing");
}

TEST_F(Compare, PairsRenamedFunctions) {
  const Rows rows = compare(a, b, "B/A", "bottom-up", {{"MPI_Sendrecv", "MPI_Recv"}});
  EXPECT_EQ(rows.named("MPI_Sendrecv; MPI_Recv").number("calls"), 1);
  EXPECT_THAT(
      [&] {
        compare(a, b, "B/A", "bottom-up", {{"solve", "slove"}});
      },
      ThrowsMessage<Error>(HasSubstr("in B, no function or loop 'slove' ran")));
}

TEST_F(Compare, NeedsGroupingsThatFit) {
  const Model major_a = merge({before}, {.grouping = {.major = true}});
  const Model major_b = merge({after}, {.grouping = {.major = true}});
  EXPECT_EQ(compare(major_a, major_b).named("MPI").number("calls"), 3);
  for (const Row& row : compare(major_a, b))
    EXPECT_THAT(row.text("self_flop"), HasSubstr("missing"));
  EXPECT_EQ(compare(major_a, b, "A").named("MPI; B unmapped").count("calls"), 10);
}

TEST_F(Compare, MapsProcessesByPosition) {
  const auto job = [&](std::uint32_t size) {
    std::vector<Sample> ranks;
    for (std::uint32_t rank = 0; rank < size; ++rank)
      ranks.push_back(before.as_rank(rank, size, size == 2 ? "x" : "y"));
    return ranks;
  };
  const auto shares = [&](views::Members members) {
    const Model two = merge(job(2), {.members = members});
    const Model four = merge(job(4), {.members = members});
    return Rows(Comparison(views::view_named("balance"), two, four, {"solve"}).report("B/A").rows);
  };
  const Rows ranks = shares(views::Members::rank);
  EXPECT_THAT(ranks.texts("process"),
              ElementsAre("rank 0", "rank 1", "A unmapped; rank 2", "A unmapped; rank 3"));
  EXPECT_THAT(ranks.texts(), testing::Each("solve"));
  EXPECT_EQ(ranks[3].text("calls"), "A missing");
  const Rows nodes = shares(views::Members::node);
  EXPECT_THAT(nodes.texts("process"), ElementsAre("node x; node y"));
  EXPECT_EQ(nodes[0].number("calls"), 2);
}

TEST_F(Compare, HasNoCallGraph) {
  EXPECT_THAT([&] { compare(a, b, "B/A", "callers"); },
              ThrowsMessage<Error>(HasSubstr("no call graph")));
}

TEST(CompareContexts, CallSitesArePairedInOrderThoughTheyMove) {
  const auto two_calls = [](std::uint32_t line, std::int64_t first, std::int64_t second) {
    Sample sample;
    const NodeId main = sample.call({}, "main");
    sample.work(sample.call(main, "f", 1, line), first);
    sample.work(sample.call(main, "f", 1, line + 1), second);
    return merge({sample});
  };
  const Rows rows = compare(two_calls(10, 1, 20), two_calls(11, 300, 5), "B-A", "top-down");
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[1].count("self_flop"), 300 - 1);
  EXPECT_EQ(rows[2].count("self_flop"), 5 - 20);
  EXPECT_EQ(rows[2].text("parent"), rows[0].text("id"));
}

TEST(CompareLoops, SurviveShiftedLinesAndANewNeighbour) {
  const auto with_loops = [](const std::map<std::uint32_t, std::string>& loops) {
    Sample sample;
    const NodeId f = sample.call({}, "f");
    for (const auto& [line, text] : loops) {
      sample.loop(f, line);
      sample.excerpts.push_back({{{0}, line}, text});
    }
    return merge({sample});
  };
  const Rows rows = compare(with_loops({{10, "for (i...)"}, {20, "while (j)"}}),
                            with_loops({{10, "do {"}, {20, "  for (i...)"}, {30, "while (j)"}}));
  EXPECT_THAT(rows.texts(),
              IsSupersetOf({"A unmapped; loop at app.c:10", "loop at app.c:10; loop at app.c:20",
                            "loop at app.c:20; loop at app.c:30"}));
}

TEST(CompareLoops, TheInnermostStaysTheInnermost) {
  Sample plain;
  plain.loop(plain.call({}, "f"), 10);
  Sample blocked;
  blocked.loop(blocked.loop(blocked.call({}, "f"), 10), 11);
  EXPECT_THAT(compare(merge({plain}), merge({blocked})).texts(),
              IsSupersetOf({"A unmapped; loop at app.c:10", "loop at app.c:10; loop at app.c:11"}));
}

Model timed(std::int64_t cpu_ms, std::int64_t flop = 100) {
  Sample sample;
  sample.time(sample.work(sample.call({}, "f"), flop), cpu_ms);
  return merge({sample});
}

// With one sample in each millisecond, twice the deviation is 2 * sqrt(a + b) ms.
TEST(CompareNoise, IsTwoStandardDeviations) {
  EXPECT_TRUE(compare(timed(100), timed(130))[0].flag("within_noise"));
  EXPECT_FALSE(compare(timed(100), timed(131))[0].flag("within_noise"));
  EXPECT_TRUE(compare(timed(0), timed(2))[0].flag("within_noise"));
  EXPECT_FALSE(compare(timed(0), timed(50))[0].flag("within_noise"));
}

TEST(CompareLimits, CatchWhatIsWorseBeyondTheLimitAndTheNoise) {
  const auto regressions = [](const Model& b, const std::string& metric, double percent) {
    const Model a = timed(100);
    return Comparison(views::view_named("bottom-up"), a, b).regressions(metric, percent);
  };
  EXPECT_THAT(regressions(timed(100, 110), "self_flop", 10), IsEmpty());
  EXPECT_THAT(regressions(timed(100, 111), "self_flop", 10),
              ElementsAre("self_flop of f went from 100 to 111, worse by 11.0%"));
  EXPECT_THAT(regressions(timed(100, 111), "flop", 10), ElementsAre(HasSubstr("whole program")));
  EXPECT_THAT(regressions(timed(120), "self_time", 10), IsEmpty());
  EXPECT_EQ(regressions(timed(200), "self_time", 10).size(), 1);
  EXPECT_EQ(regressions(timed(200), "gflops", 10).size(), 1);
  EXPECT_THAT(regressions(timed(50), "gflops", 10), IsEmpty());
  EXPECT_THAT([&] { regressions(timed(100), "self_flops", 1); },
              ThrowsMessage<Error>(HasSubstr("'self_flop'")));
}

}  // namespace
}  // namespace eaves::test
