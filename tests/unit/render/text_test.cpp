#include "render/text.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <sstream>

#include "render/names.hpp"
#include "render/utf8.hpp"
#include "views/compare/compare.hpp"
#include "views/sample.hpp"

namespace eaves::test {
namespace {

using render::shorten_name;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string long_name =
    "std::_Rb_tree<int, std::pair<int const, std::vector<double, std::allocator<double> > > "
    ">::find";

TEST(Utf8, SpellsOutWhatCouldSteerATerminal) {
  EXPECT_EQ(render::printable("a\x1b[2J\n\xc2\x9b"), "a\\x1b[2J\\x0a\\x9b");
  EXPECT_EQ(render::printable("é\xff\xc0\xaf\xed\xa0\x80\xe2\x82"), "é��������");
}

TEST(Utf8, CountsColumns) {
  EXPECT_EQ(render::width_of("größe"), 5);
  EXPECT_EQ(render::width_of("行列e\u0301"), 5);
  EXPECT_EQ(render::cut_end("行列の積", 6), "行列…");
}

TEST(Names, LoseWhatMattersLeastFirst) {
  EXPECT_EQ(shorten_name(long_name, 200), long_name);
  EXPECT_EQ(shorten_name(long_name, 50), "std::_Rb_tree<int, std::pair<…> >::find");
  EXPECT_EQ(shorten_name(long_name, 25), "std::_Rb_tree<…>::find");
  EXPECT_EQ(shorten_name(long_name, 10), "…::find");
  EXPECT_EQ(shorten_name("Vec<double, 3>::operator<<", 20), "Vec<…>::operator<<");
  EXPECT_EQ(shorten_name("loop at a_very_long_file_name.c:123", 20, true), "loop at …_name.c:123");
}

TEST(Names, KeepTheirLineOrOffset) {
  EXPECT_EQ(shorten_name("[liblammps.so.0+0x459638]", 16), "[libl…+0x459638]");
  EXPECT_EQ(render::shorten_places("from long_name.c:6 < main.c:12", 26),
            "from …name.c:6 < main.c:12");
}

views::Model awkward_program() {
  Sample sample;
  sample.add_roofs();
  sample.run.command = {"./app", std::string(300, 'x')};
  NodeId at = sample.call({}, "main");
  sample.time(sample.work(sample.call(at, "f"), 1, 1'000'000), 2);
  for (int level = 0; level < 25; ++level)
    at = sample.call(at, level % 2 ? long_name : "行列\x1b[31m");
  sample.time(sample.work(sample.loop(sample.call(at, "f"), 5), 3'354'400'000, 1'000'000'000), 500);
  sample.lines = {{sample.function("f"), {{0}, 5}, 1, 1, 1, 1, ms}};
  sample.excerpts = {{{{0}, 5}, "\tx += " + std::string(200, 'y')}};
  return merge({sample}, {.members = views::Members::automatic});
}

void expect_to_fit(views::Report report, std::size_t width) {
  report.next.clear();
  std::istringstream lines(render::text(report, {width}));
  for (std::string line; std::getline(lines, line);) {
    EXPECT_LE(render::width_of(line), width) << report.view << ": " << line;
    EXPECT_THAT(line, Not(HasSubstr("\x1b")));
  }
}

TEST(Text, EveryViewFitsEveryWidth) {
  const views::Model model = awkward_program();
  for (const views::View& view : views::all_views()) {
    if (view.name == "access" || view.name == "locality" || view.name == "dependencies")
      continue;  // they need traced addresses
    for (const std::size_t width : {40, 57, 80, 132}) {
      if (view.name != "callers") expect_to_fit(views::make_report(view, model), width);
      if (view.takes_name) expect_to_fit(views::make_report(view, model, {"f"}), width);
      if (view.comparable)
        expect_to_fit(views::Comparison(view, model, model).report("B/A"), width);
    }
  }
}

std::string text_of(std::string_view view, const std::string& of = "") {
  const views::Model model = awkward_program();
  return render::text(views::make_report(views::view_named(view), model, {of}), {});
}

TEST(Text, SaysWhatPartOfAFunctionAContextIs) {
  EXPECT_THAT(text_of("top-down", "f"), HasSubstr("1 of 2 contexts, 3e-08% of its FLOPs"));
  EXPECT_THAT(text_of("analytics", "f"), HasSubstr("the sum over all 2 calling contexts"));
}

std::string text_of(const Sample& sample, std::string_view view, std::size_t width = 80) {
  const views::Model model = merge({sample});
  return render::text(views::make_report(views::view_named(view), model), {width});
}

TEST(Text, TellsLoopsAndInstancesApartAtEveryWidth) {
  Sample sample;
  sample.files[{0}].path = "/src/" + std::string(60, 'f') + ".cpp";
  const NodeId main = sample.call({}, "main");
  for (const int order : {5, 6, 7}) {
    const std::string name = "solver::" + std::string(60, 'n') + "<Stencil<double, " +
                             std::to_string(order) + ">, Allocator<double> >";
    const NodeId function = sample.call(main, name);
    for (const std::uint32_t line : {101, 102}) sample.time(sample.loop(function, line), 100);
  }
  for (const std::size_t width : {60, 80, 100}) {
    const std::string text = text_of(sample, "bottom-up", width);
    for (const std::string order : {"5", "6", "7"}) {
      EXPECT_THAT(text, ContainsRegex("nn[^\n]*(‹|, )" + order + "[^\n]* 200 ms"));
      for (const std::string line : {":101", ":102"})
        EXPECT_THAT(text, ContainsRegex(fmt::format("{}[^\n]*(‹|, ){}[^\n]* 100 ms", line, order)));
    }
  }
}

TEST(Text, BeginsATreeAtMainAndFoldsChainsThatAddNothing) {
  for (const bool is_stripped : {false, true}) {
    Sample sample;
    NodeId at;
    for (const char* name : {"_start", "__libc_start_main", "__libc_start_call_main", "main", "run",
                             "dispatch", "forward", "solve"})
      at = sample.call(at, name);
    if (is_stripped)
      sample.functions[sample.function("_start")].kind = profile::Function::Kind::unnamed;
    sample.time(sample.call(at, "left"), 300);
    sample.time(sample.call(at, "right"), 100);
    EXPECT_THAT(text_of(sample, "top-down"),
                ContainsRegex("Calling context[^\n]*\n  main [^\n]*\n"
                              "  │ via run > dispatch > forward\n"
                              "  └ solve [^\n]*\n    ├ left [^\n]*\n    └ right "));
  }
}

TEST(Text, KeepsALinkOfAChainThatDoesWork) {
  Sample sample;
  NodeId at;
  for (const char* name : {"main", "run", "dispatch", "forward", "solve"})
    at = sample.time(sample.call(at, name), 100);
  EXPECT_THAT(text_of(sample, "top-down"), Not(HasSubstr("via")));
}

TEST(Text, DrawsNoDotWithoutAnIntensity) {
  Sample sample;
  sample.add_roofs();
  sample.time(sample.work(sample.call({}, "main"), 1'000'000'000), 500);
  const std::string text = text_of(sample, "roofline");
  EXPECT_THAT(text, HasSubstr("not drawn: it touches no memory"));
  EXPECT_THAT(text, Not(HasSubstr("A main")));
}

TEST(Text, NamesThePageThatWasWritten) {
  EXPECT_THAT(render::text({.page = "a.html"}, {}), HasSubstr("The interactive page:\n  a.html\n"));
}

TEST(Text, MarksARateFromFewSamples) {
  const std::string text = text_of("roofline");
  EXPECT_THAT(text, ContainsRegex("A loop at app.c:5 in f .* 6.71 +16.8% +DP 256-bit FMA\n"));
  EXPECT_THAT(text, ContainsRegex("B f .* ~5.0e-07"));
  EXPECT_THAT(text, HasSubstr("~ uncertain"));
}

TEST(Text, DrawsADotWhereItBelongs) {
  Sample sample;
  sample.add_roofs();
  std::erase_if(sample.roofs, [](const auto& roof) { return roof.threads != 1; });
  std::istringstream chart(render::chart_text({sample.roofs, {{'Q', 1, 1}}}, {}));
  std::vector<std::string> lines;
  for (std::string line; std::getline(chart, line);) lines.push_back(line);

  const auto dot =
      std::ranges::find_if(lines, [](auto& line) { return line.find('Q') != line.npos; });
  ASSERT_NE(dot, lines.end());
  EXPECT_THAT(*dot, testing::StartsWith("      1 ┤"));
  const std::string& ticks = lines[lines.size() - 2];
  EXPECT_EQ(render::width_of(dot->substr(0, dot->find('Q'))), ticks.find(" 1 ") + 1);
}

}  // namespace
}  // namespace eaves::test
