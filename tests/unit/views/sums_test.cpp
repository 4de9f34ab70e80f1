// Self and total, in the tree and in the flat list.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <set>

#include "base/error.hpp"
#include "views/reports/context_share.hpp"
#include "views/sample.hpp"

namespace eaves::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;

Sample two_callers() {
  Sample sample;
  const NodeId main = sample.call({}, "main");
  sample.work(sample.call(sample.call(main, "a"), "f", 2), 1000);
  sample.work(sample.call(sample.call(main, "b"), "f", 3), 1'000'000);
  return sample;
}

TEST(Sums, AFlatRowIsTheSumOfItsContexts) {
  const views::Model model = merge({two_callers()});
  const Row flat = Rows(model, "bottom-up").named("f");
  EXPECT_EQ(flat.count("self_flop"), 1'001'000);
  EXPECT_EQ(flat.count("calls"), 5);
  EXPECT_EQ(flat.count("contexts"), 2);

  const Rows instances(model, "top-down", "f");
  ASSERT_EQ(instances.size(), 2);
  EXPECT_EQ(instances[1].count("self_flop"), 1000);
  EXPECT_THAT(std::get<std::vector<std::string>>(instances[1].at("path")),
              ElementsAre("main", "a", "f"));
  EXPECT_EQ(views::describe_share(model, {2}), "1 of 2 contexts, 0.1% of its FLOPs");
}

TEST(Sums, FunctionsAndLoopsAreTwoBreakdowns) {
  Sample sample;
  const NodeId f = sample.work(sample.call({}, "f"), 1);
  const NodeId outer = sample.work(sample.loop(f, 10), 20);
  sample.work(sample.inlined(outer, "small"), 300);
  sample.work(sample.loop(outer, 11, 4, 32), 4000);
  sample.work(sample.call(outer, "g"), 50'000);
  const views::Model model = merge({sample});

  const Rows rows(model, "bottom-up");
  EXPECT_EQ(rows.named("f").count("self_flop"), 4021);
  EXPECT_EQ(rows.named("f").count("total_flop"), 54'321);
  EXPECT_EQ(rows.named("loop at app.c:10").count("self_flop"), 320);
  EXPECT_EQ(rows.named("loop at app.c:10").count("total_flop"), 54'320);
  EXPECT_EQ(rows.named("loop at app.c:11").count("iterations"), 32);
  EXPECT_TRUE(rows.named("small").flag("inlined"));
  EXPECT_TRUE(rows.named("small").is_null("calls"));

  const Rows dots(model, "roofline");
  EXPECT_THAT(dots.texts(), ElementsAre("g", "loop at app.c:11", "loop at app.c:10", "f"));
  EXPECT_EQ(dots.named("f").count("flop"), 1);
}

TEST(Sums, MutualRecursionCountsOnce) {
  Sample sample;
  NodeId at;
  for (int level = 0; level < 20; ++level)
    at = sample.work(sample.call(at, level % 2 ? "odd" : "even"), 7);
  const views::Model model = merge({sample});
  const Rows rows(model, "bottom-up");
  EXPECT_EQ(rows.named("even").count("self_flop"), 70);
  EXPECT_EQ(rows.named("even").count("total_flop"), 140);
  EXPECT_EQ(rows.named("odd").count("total_flop"), 133);

  const Rows edges(model, "callers", "odd");
  EXPECT_THAT(edges.texts("relation"), ElementsAre("caller", "callee"));
  EXPECT_EQ(edges[0].count("calls"), 10);
  EXPECT_EQ(edges[0].count("total_flop"), 133);
  EXPECT_EQ(edges[1].count("calls"), 9);
  EXPECT_EQ(edges[1].count("total_flop"), 126);
}

TEST(Sums, ATreeMayBeDeeperThanTheStack) {
  constexpr std::uint32_t depth = 100'000;
  Sample sample;
  NodeId at = sample.call({}, "main");
  for (std::uint32_t level = 0; level < depth; ++level) at = sample.inlined(at, "f");
  sample.work(at, 5);
  const views::Model model = merge({sample});
  const views::Table tree = views::top_down(model, {}).rows;
  EXPECT_EQ(tree.depth(depth), depth);
  EXPECT_EQ(Rows(model, "bottom-up").named("f").count("total_flop"), 5);
}

TEST(Sums, OverheadIsNotTheProgramsTime) {
  Sample sample;
  sample.time(sample.call({}, "main"), 750);
  sample.time(sample.call({}, "[eaves]"), 250);
  sample.functions[sample.function("[eaves]")].kind = profile::Function::Kind::overhead;
  const Row summary = Rows(merge({sample}), "summary")[0];
  EXPECT_EQ(summary.number("time"), 0.75);
  EXPECT_EQ(summary.number("overhead_time"), 0.25);
}

TEST(Sums, WhatWasNotMeasuredIsNull) {
  Sample sample = two_callers();
  sample.run.timed = false;
  EXPECT_TRUE(Rows(merge({sample}), "bottom-up").named("f").is_null("self_time"));
  sample.run.counted = false;
  EXPECT_TRUE(Rows(merge({sample}), "summary")[0].is_null("flop"));
}

TEST(Names, OnlyOverloadsHaveParameters) {
  Sample sample;
  const NodeId main = sample.call({}, "main");
  for (const auto& [name, parameters] :
       {std::pair{"f", "(int)"}, {"f", "(char)"}, {"g", "(int)"}}) {
    sample.nodes.add({main, profile::Node::Kind::called, sample.function(name, parameters)});
  }
  const views::Model model = merge({sample});
  EXPECT_THAT(Rows(model, "bottom-up").texts(),
              UnorderedElementsAre("main", "f(int)", "f(char)", "g"));
  EXPECT_EQ(Rows(model, "analytics", "f").size(), 2);
  EXPECT_EQ(Rows(model, "analytics", "f(char)").size(), 1);
}

TEST(Names, ScopesMayBeLeftOutAndSlipsGetASuggestion) {
  Sample sample;
  sample.loop(sample.call({}, "la::Matrix<double>::solve<3>"), 12);
  const views::Model model = merge({sample});
  for (const char* name : {"solve", "Matrix::solve", "solve<3>"}) {
    EXPECT_THAT(Rows(model, "analytics", name).texts("kind"), ElementsAre("function")) << name;
  }
  for (const char* name : {"app.c:12", "src/app.c:12", "loop at app.c:12"}) {
    EXPECT_THAT(Rows(model, "analytics", name).texts("kind"), ElementsAre("loop")) << name;
  }
  EXPECT_THAT([&] { Rows(model, "analytics", "sovle"); },
              ThrowsMessage<Error>(HasSubstr("did you mean 'la::Matrix<double>::solve<3>'?")));
}

// Few names, so that recursion of every kind is common.
Sample random_tree() {
  Sample sample;
  sample.work(sample.call({}, "main"), 1);
  for (std::uint32_t size = *rc::gen::inRange(0, 40); size > 0; --size) {
    const NodeId parent{*rc::gen::inRange<std::uint32_t>(0, sample.nodes.size())};
    const std::string name(1, *rc::gen::element('a', 'b', 'c'));
    const std::uint32_t line = *rc::gen::element(1, 2);
    const int kind = *rc::gen::element(0, 1, 2);
    const NodeId node = kind == 0   ? sample.call(parent, name, 1, line)
                        : kind == 1 ? sample.inlined(parent, name, line)
                                    : sample.loop(parent, line);
    sample.work(node, *rc::gen::inRange(0, 1000));
  }
  return sample;
}

TEST(Sums, AFunctionsTotalIsAllWorkThatHasItOnItsPath) {
  EXPECT_TRUE(rc::check([] {
    const Sample sample = random_tree();
    std::map<std::string, std::int64_t> self;
    std::map<std::string, std::int64_t> total;
    for (const auto& [node, mix] : sample.mixes) {
      const auto name = [&](NodeId id) { return sample.functions[sample.nodes[id].function].name; };
      std::set<std::string> path;
      for (NodeId at = node; at; at = sample.nodes[at].parent) path.insert(name(at));
      for (const std::string& above : path) total[above] += mix.operations;
      self[name(node)] += mix.operations;
    }
    const Rows rows(merge({sample.as_rank(0, 2), sample.as_rank(1, 2)}), "bottom-up");
    for (const auto& [name, flop] : total) {
      RC_ASSERT(rows.named(name).count("self_flop") == 2 * self[name]);
      RC_ASSERT(rows.named(name).count("total_flop") == 2 * flop);
    }
  }));
}

TEST(Sums, ContextsAddUpAndTotalsAreSelfPlusCallees) {
  EXPECT_TRUE(rc::check([] {
    const views::Model model = merge({random_tree(), random_tree()});
    std::map<std::string, Row> by_id;
    std::map<std::string, std::int64_t> callees;
    std::map<std::string, std::int64_t> self;
    std::map<std::string, std::int64_t> total;
    for (const Row& row : Rows(model, "top-down")) {
      by_id[row.text("id")] = row;
      self[row.text("bottom_up_id")] += row.count("self_flop");
      if (!row.flag("recursive")) total[row.text("bottom_up_id")] += row.count("total_flop");
      if (row.text("kind") == "loop" || row.is_null("parent")) continue;
      const Row* caller = &by_id.at(row.text("parent"));
      while (caller->text("kind") == "loop") caller = &by_id.at(caller->text("parent"));
      callees[caller->text("id")] += row.count("total_flop");
    }
    for (const auto& [id, row] : by_id) {
      if (row.text("kind") == "loop") continue;
      RC_ASSERT(row.count("total_flop") == row.count("self_flop") + callees[id]);
    }
    for (const Row& row : Rows(model, "bottom-up")) {
      RC_ASSERT(row.count("self_flop") == self[row.text("id")]);
      RC_ASSERT(row.count("total_flop") == total[row.text("id")]);
    }
    std::int64_t in_dots = 0;
    for (const Row& row : Rows(model, "roofline")) in_dots += row.count("flop");
    RC_ASSERT(in_dots == model.total.flop);
  }));
}

}  // namespace
}  // namespace eaves::test
