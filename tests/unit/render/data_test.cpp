#include "render/data.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <limits>

namespace eaves::render {
namespace {

using views::Cell;

template <typename Write>
std::string written(Write write) {
  char* bytes = nullptr;
  std::size_t size = 0;
  std::FILE* out = open_memstream(&bytes, &size);
  write(out);
  std::fclose(out);
  std::string text(bytes, size);
  std::free(bytes);
  return text;
}

views::Table one_column(std::vector<Cell> cells) {
  views::TableOf<Cell> table(std::move(cells));
  table.add("x", views::Unit::none, std::identity{});
  return table;
}

std::string csv(std::vector<Cell> cells) {
  return written([&](std::FILE* out) { write_csv(one_column(std::move(cells)), out); });
}

TEST(Json, KeepsCountsExactAndTextValid) {
  using namespace std::string_literals;
  const views::Report report{.view = "v",
                             .rows = one_column({std::int64_t{9'007'199'254'740'993}, 0.1, Cell(),
                                                 std::numeric_limits<double>::infinity(),
                                                 "\"é\\\n\xff"s, std::vector{"a"s, "b"s}})};
  EXPECT_EQ(written([&](std::FILE* out) { write_json(report, out); }),
            R"({"view": "v", "complete": true, "notes": [], "rows": [
{"x": 9007199254740993},
{"x": 0.1},
{"x": null},
{"x": null},
{"x": "\"é\\\u000a�"},
{"x": ["a", "b"]}
]}
)");
}

TEST(Csv, TextCannotBecomeAFormula) {
  using namespace std::string_literals;
  EXPECT_EQ(csv({"=1+1"s, "+x"s, "-x"s, "@x"s, " =x"s, "\tx"s, "a;=x"s, std::int64_t{-5}}),
            "x\n'=1+1\n'+x\n'-x\n'@x\n' =x\n\"'\tx\"\n\"a;=x\"\n-5\n");
}

TEST(Csv, QuotesWhatNeedsIt) {
  using namespace std::string_literals;
  EXPECT_EQ(csv({"f<a, b>"s, "say \"x\""s, Cell(), true, std::vector{"main"s}}),
            "x\n\"f<a, b>\"\n\"say \"\"x\"\"\"\n\ntrue\n\"[\"\"main\"\"]\"\n");
}

}  // namespace
}  // namespace eaves::render
