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

TEST(CompareLoops, SelfValuesAreNotComparableOnceAnInnerLoopIsUnrolled) {
  const auto nest = [](bool is_unrolled) {
    Sample sample;
    const NodeId outer = sample.work(sample.loop(sample.call({}, "f"), 10), is_unrolled ? 550 : 10);
    if (!is_unrolled) sample.work(sample.loop(outer, 11), 990);
    sample.excerpts = {{{{0}, 10}, "for (each cell)"}, {{{0}, 11}, "for (each corner)"}};
    return merge({sample});
  };
  const Model a = nest(false);
  const Model b = nest(true);
  const Rows rows = compare(a, b);
  EXPECT_EQ(rows.named("loop at app.c:10").text("self_flop"), "not comparable");
  EXPECT_EQ(rows.named("loop at app.c:10").number("total_flop"), 0.55);
  EXPECT_EQ(rows.named("f").number("self_flop"), 0.55);
  EXPECT_EQ(compare(a, b, "B").named("loop at app.c:10").count("self_flop"), 550);
  EXPECT_EQ(compare(a, b, "B/A", "roofline").named("loop at app.c:10").text("flop"),
            "not comparable");
}

TEST(CompareLoops, SelfValuesAreNotComparableOnceACallIsInlined) {
  const auto program = [](bool is_inlined) {
    Sample sample;
    const NodeId loop = sample.work(sample.loop(sample.call({}, "f"), 10), 10);
    sample.work(is_inlined ? sample.inlined(loop, "g", 11) : sample.call(loop, "g", 1, 11), 90);
    return merge({sample});
  };
  const Rows rows = compare(program(false), program(true));
  EXPECT_EQ(rows.named("loop at app.c:10").text("self_flop"), "not comparable");
  EXPECT_EQ(rows.named("g").number("self_flop"), 1);
}

TEST(CompareContexts, ACallKeepsItsPartnerBesideANewOneWithoutSourceText) {
  const auto calls = [](const std::vector<std::uint32_t>& lines) {
    Sample sample;
    const NodeId main = sample.call({}, "main");
    for (const std::uint32_t line : lines) sample.work(sample.call(main, "f", 1, line), line);
    return merge({sample});
  };
  const Rows rows = compare(calls({21}), calls({17, 21}), "B/A", "top-down");
  EXPECT_EQ(rows.named("f").number("self_flop"), 1);
  EXPECT_EQ(rows.named("A unmapped; f").count("call_line"), 17);
  // Either a call came after the old one, or one came before it and pushed it down.
  EXPECT_THAT(compare(calls({21}), calls({21, 25}), "B/A", "top-down").texts(),
              testing::Not(testing::Contains("f")));
}

// The program has a second function, which takes `rest_ms`.
Model timed_beside(std::int64_t cpu_ms, std::int64_t rest_ms) {
  Sample sample;
  sample.time(sample.call({}, "f"), cpu_ms);
  sample.time(sample.call({}, "rest"), rest_ms);
  return merge({sample});
}

bool is_noise(const Model& a, const Model& b) {
  return compare(a, b).named("f").flag("within_noise");
}

// With one sample in each millisecond, twice the deviation of a small part is 2 * sqrt(a + b) ms.
TEST(CompareNoise, IsTwoStandardDeviations) {
  const auto part = [](std::int64_t cpu_ms) { return timed_beside(cpu_ms, 1'000'000); };
  EXPECT_TRUE(is_noise(part(100), part(130)));
  EXPECT_FALSE(is_noise(part(100), part(131)));
  EXPECT_TRUE(is_noise(part(0), part(2)));
  EXPECT_FALSE(is_noise(part(0), part(50)));
}

// Half of the samples have half the variance: 2 * sqrt((a + b) / 2) ms is 21 ms here.
TEST(CompareNoise, ShrinksAsARowNearsTheWholeProgram) {
  EXPECT_TRUE(is_noise(timed_beside(100, 100), timed_beside(120, 120)));
  EXPECT_FALSE(is_noise(timed_beside(100, 100), timed_beside(122, 122)));
  EXPECT_FALSE(is_noise(timed_beside(20, 0), timed_beside(25, 0)));
}

// The names of the rows that text shows, and the table that they are in.
struct Shown {
  Shown(const Model& a, const Model& b, std::string_view view)
      : table(std::get<views::Table>(
            Comparison(views::view_named(view), a, b).report("B/A").sections.back().body)) {
    for (const std::size_t row : table.top_rows()) names.push_back(table.label(row).name);
  }

  views::Table table;
  std::vector<std::string> names;
};

Model three_functions(std::int64_t light_ms, std::int64_t counted_flop) {
  Sample sample;
  const NodeId main = sample.call({}, "main");
  sample.time(sample.call(main, "heavy"), 5000);
  sample.time(sample.call(sample.call(main, "caller"), "light"), light_ms);
  sample.work(sample.call(main, "counted"), counted_flop);
  return merge({sample});
}

TEST(CompareText, PutsTheLargestChangesFirst) {
  const Model a = three_functions(100, 10);
  const Model b = three_functions(300, 1000);
  const Shown flat(a, b, "bottom-up");
  EXPECT_THAT(std::vector(flat.names.begin(), flat.names.begin() + 3),
              ElementsAre("light", "counted", "heavy"));
  EXPECT_THAT(Shown(a, b, "top-down").names,
              ElementsAre("main", "caller", "light", "counted", "heavy"));
}

TEST(CompareText, HasBothTimesAndNothingUndefined) {
  const Model a = three_functions(100, 0);
  const Model b = three_functions(300, 1000);
  const Shown shown(a, b, "bottom-up");
  std::map<std::string, views::Cell> first_row;
  for (const views::Column& column : shown.table.columns) {
    if (column.priority == 0) continue;
    first_row[column.title] = column.cell(0);
    for (std::size_t row = 0; row < shown.table.size; ++row) {
      EXPECT_NE(column.cell(row), views::Cell(std::string("undefined"))) << column.title;
    }
  }
  EXPECT_EQ(first_row.at("Time in A"), views::Cell(0.1));
  EXPECT_EQ(first_row.at("Time in B"), views::Cell(0.3));
  EXPECT_FALSE(first_row.contains("Self bytes"));
}

TEST_F(Compare, SaysHowTheRunsDiffer) {
  const auto differences = [&] {
    return Comparison(views::view_named("bottom-up"), a, b).report("B/A").differences;
  };
  EXPECT_THAT(differences(), IsEmpty());
  b.run.command.emplace_back("--fast");
  b.run.host = "there";
  b.run.exit_code = 3;
  EXPECT_THAT(differences(),
              ElementsAre("The commands differ.", "The machines differ: here in A, there in B.",
                          "The exit statuses differ: 0 in A, 3 in B."));
}

}  // namespace
}  // namespace eaves::test
