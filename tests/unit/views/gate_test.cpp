#include "views/compare/gate.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "views/compare/gate_report.hpp"
#include "views/sample.hpp"

namespace eaves::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::ThrowsMessage;
using views::Model;

// `main` calls these functions, and each does so many FLOPs in as many milliseconds.
Model calling(const std::map<std::string, std::int64_t>& work,
              const std::string& file = "/src/app.c") {
  Sample sample;
  sample.files.front().path = file;
  const NodeId main = sample.call({}, "main");
  for (const auto& [name, amount] : work)
    sample.time(sample.work(sample.call(main, name), amount), amount);
  return merge({sample});
}

std::vector<std::string> objections(const Model& a, const Model& b, const views::GateLimit& limit,
                                    const std::string& of = "") {
  return views::objection_lines(
      views::judge(views::Comparison(views::view_named("bottom-up"), a, b, {of}), {limit}));
}

TEST(Gate, FailsWhatIsWorseThanTheLimit) {
  const Model a = calling({{"f", 100}});
  EXPECT_THAT(objections(a, calling({{"f", 110}}), {"self_flop", 10, 1}), IsEmpty());
  EXPECT_THAT(objections(a, calling({{"f", 111}}), {"self_flop", 10, 1}),
              ElementsAre("above 10%: self_flop of f went from 100 to 111, worse by 11.0%"));
  EXPECT_THAT(objections(a, calling({{"f", 111}}), {"flop", 10, 1}),
              ElementsAre(HasSubstr("whole program")));
  EXPECT_THAT(
      [&] {
        objections(a, a, {"self_flops", 1});
      },
      ThrowsMessage<Error>(HasSubstr("'self_flop'")));
}

TEST(Gate, ALowerRateIsWorse) {
  const auto taking = [](std::int64_t cpu_ms) {
    Sample sample;
    sample.time(sample.work(sample.call({}, "f"), 100), cpu_ms);
    return merge({sample});
  };
  EXPECT_THAT(objections(taking(100), taking(200), {"gflops", 10, 1}),
              ElementsAre(StartsWith("above")));
  EXPECT_THAT(objections(taking(100), taking(50), {"gflops", 10, 1}), IsEmpty());
}

TEST(Gate, TheWholeProgramsTimeIsNeverNoise) {
  EXPECT_THAT(objections(calling({{"f", 6}}), calling({{"f", 8}}), {"time", 10, 1}),
              ElementsAre(StartsWith("above 10%: time of whole program")));
}

TEST(Gate, ListsAChangeWithinNoiseAsUndecided) {
  EXPECT_THAT(
      objections(calling({{"f", 100}, {"g", 1000}}), calling({{"f", 120}, {"g", 1000}}),
                 {"self_time", 10, 1}),
      ElementsAre("undecided: self_time of f went from 100 ms to 120 ms, worse by 20.0%, but "
                  "within sampling noise"));
}

TEST(Gate, ARowFailsOnlyIfItsChangeMatters) {
  const Model a = calling({{"kernel", 9990}, {"small", 10}});
  const Model b = calling({{"kernel", 1000}, {"small", 60}});  // 50 of 10,000 is 0.5%
  EXPECT_THAT(objections(a, b, {"self_flop", 10, 1}), IsEmpty());
  EXPECT_THAT(objections(a, b, {"self_flop", 10, 0.4}), ElementsAre(HasSubstr("of small")));
  EXPECT_THAT(objections(a, b, {"self_flop", 10, 1}, "small"), ElementsAre(HasSubstr("of small")));
}

TEST(Gate, NewHotRowsCount) {
  const Model a = calling({{"kernel", 1000}});
  const auto against = [&](const Model& b) { return objections(a, b, {"self_flop", 10, 1}); };
  EXPECT_THAT(against(calling({{"kernel", 1000}, {"extra", 5}})), IsEmpty());
  EXPECT_THAT(against(calling({{"kernel", 1000}, {"extra", 50}})),
              ElementsAre(StartsWith("above 10%: self_flop of A unmapped; extra is 50, new")));
  EXPECT_THAT(against(calling({{"renamed", 1250}})), ElementsAre(StartsWith("above")));
  EXPECT_THAT(against(calling({{"renamed", 1000}})), ElementsAre(StartsWith("undecided")));
  EXPECT_THAT(against(calling({{"kernel", 10}, {"library", 200}})),
              ElementsAre(StartsWith("undecided")));
}

TEST(Gate, UnrelatedProgramsFailEvenIfTheSecondDoesLess) {
  const Model a = calling({{"solve", 1000}});
  const Model b = calling({{"sort", 100}}, "/src/other.c");
  for (const char* metric : {"self_flop", "self_time", "gflops"}) {
    EXPECT_THAT(objections(a, b, {metric, 10, 1}), Contains(HasSubstr("different programs")))
        << metric;
  }
}

TEST(Gate, AFailedRunFails) {
  const Model good = calling({{"f", 100}});
  Model bad = calling({});
  bad.run.exit_code = 1;
  EXPECT_THAT(objections(good, bad, {"flop", 1, 1}),
              ElementsAre(StartsWith("B ended with exit status 1")));
  EXPECT_THAT(objections(bad, good, {"gflops", 1, 1}),
              ElementsAre(StartsWith("A ended with exit status 1")));
  bad.run.exit_code = 0;
  bad.run.complete = false;
  EXPECT_THAT(objections(good, bad, {"flop", 1, 1}), ElementsAre(StartsWith("B is incomplete")));
}

TEST(Gate, RefusesAFigureThatWasNotMeasured) {
  const Model timed = calling({{"f", 100}});
  Model counted = calling({{"f", 100}});
  counted.run.timed = false;
  EXPECT_THAT(
      [&] {
        objections(timed, counted, {"time", 10, 1});
      },
      ThrowsMessage<Error>(HasSubstr("B has no time")));
}

}  // namespace
}  // namespace eaves::test
