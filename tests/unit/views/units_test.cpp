#include "views/units.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cmath>

#include "views/model/nearest.hpp"

namespace eaves::views {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Units, KeepThreeDigits) {
  EXPECT_EQ(format(99'999, Unit::count), "99,999");
  EXPECT_EQ(format(3'354'400'000, Unit::count), "3.35 G");
  EXPECT_EQ(format(999'600, Unit::count), "1.00 M");
  EXPECT_EQ(format(512, Unit::bytes), "512 B");
  EXPECT_EQ(format(-1200, Unit::bytes), "-1.20 kB");
  EXPECT_EQ(format(0.004, Unit::seconds), "4.00 ms");
  EXPECT_EQ(format(86'400, Unit::seconds), "86,400 s");
  EXPECT_EQ(format(1.0 / 12, Unit::number), "0.0833");
  EXPECT_EQ(format(9.996, Unit::number), "10.0");
  EXPECT_EQ(format(0.02, Unit::percent), "0.02%");
  EXPECT_EQ(format(99.999, Unit::percent), "99.9%");
  EXPECT_EQ(exact(-123'456'789), "-123,456,789");
}

TEST(Units, NeverMakeZeroOfSomething) {
  EXPECT_TRUE(rc::check([] {
    const double value = std::pow(10, *rc::gen::resize(100, rc::gen::inRange(-2000, 1800)) / 100.0);
    for (const Unit unit :
         {Unit::count, Unit::bytes, Unit::seconds, Unit::number, Unit::percent, Unit::ratio}) {
      RC_ASSERT(std::stod(format(value, unit)) > 0);
    }
  }));
}

TEST(Units, QuoteForTheShell) {
  const std::vector<std::string> words{"./a-1.eaves", "",      "my run", "it's",
                                       "f<int>",      "$HOME", "a\n'b"};
  EXPECT_EQ(shell_command(words),
            R"(./a-1.eaves '' 'my run' 'it'\''s' 'f<int>' '$HOME' $'a\x0a\x27b')");
}

TEST(Units, ListRanksAsRanges) {
  EXPECT_EQ(rank_list(std::vector<std::uint32_t>{3}), "rank 3");
  EXPECT_EQ(rank_list(std::vector<std::uint32_t>{0, 1, 2, 7}), "ranks 0-2, 7");
}

TEST(Nearest, FindsSlipsAndParts) {
  const std::vector<std::string> names{"report", "roofs", "run", "roofline"};
  EXPECT_THAT(nearest("reprot", names), ElementsAre("report"));
  EXPECT_THAT(nearest("ROOF", names), ElementsAre("roofs", "roofline"));
  EXPECT_THAT(nearest("export2", names), IsEmpty());
}

}  // namespace
}  // namespace eaves::views
