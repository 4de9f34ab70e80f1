// Which findings are worth showing. tests/advice has the rules themselves, on real programs.
#include <gtest/gtest.h>

#include "profile/names.hpp"
#include "views/sample.hpp"

namespace eaves::test {
namespace {

// A function without lines takes 100 ms, and the thread spends `region_ms` more in a region.
std::size_t findings_beside_a_region(std::int64_t region_ms) {
  Sample sample;
  sample.time(sample.work(sample.call(sample.call({}, "main"), "prepare"), 1000), 100);
  sample.move_to("prepare", "/home/user/libprepare.so");
  sample.functions[sample.function("prepare")].location = {};
  const NodeId region = sample.call({}, profile::region_row("solving"));
  sample.functions[sample.nodes[region].function].kind = profile::Function::Kind::region;
  sample.time(sample.call(region, "main", 0), region_ms, 0, 200);
  return Rows(merge({sample}), "advice").size();
}

// A finding without a gain needs a tenth of the time.
TEST(Advice, TimeInRegionsIsPartOfTheWhole) {
  EXPECT_EQ(findings_beside_a_region(850), 1);
  EXPECT_EQ(findings_beside_a_region(950), 0);
}

}  // namespace
}  // namespace eaves::test
