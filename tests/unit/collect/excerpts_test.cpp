#include "collect/source/excerpts.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "sandbox.hpp"

namespace eaves::collect {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Excerpts : public Sandbox {
 protected:
  // Of a function that starts at `first` and does all of its work at `hot`.
  std::vector<std::string> excerpts(std::uint32_t first, std::uint32_t hot) {
    profile::Profile profile;
    const profile::FileId file = profile.files.add({root / "a.c"});
    profile.lines.push_back({profile.functions.add({"f", "", {}, {file, first}}), {file, hot}, 1});
    std::vector<std::string> texts;
    add_source(profile);
    for (const profile::Excerpt& excerpt : profile.excerpts) texts.push_back(excerpt.text);
    return texts;
  }
};

TEST_F(Excerpts, LineEndsAndAByteOrderMarkMakeNoDifference) {
  for (const char* text : {"a\n\n\tb\n", "a\r\n\r\n\tb",
                           "\xef\xbb\xbf"
                           "a\r\r\tb\r"}) {
    write("a.c", text);
    EXPECT_THAT(excerpts(1, 3), ElementsAre("a", "", "\tb"));
  }
}

TEST_F(Excerpts, Latin1BecomesUtf8AndControlCharactersGo) {
  write("a.c", "caf\xe9\ncafé\n\x1b[2J");
  EXPECT_THAT(excerpts(1, 1), ElementsAre("café", "café", " [2J"));
}

TEST_F(Excerpts, AShortFunctionIsKeptWholeAndALongOneAroundItsHotLines) {
  std::string text;
  for (int line = 1; line <= 2000; ++line) text += std::to_string(line) + "\n";
  write("a.c", text);
  EXPECT_THAT(excerpts(100, 200), testing::IsSupersetOf({"100", "150", "200"}));
  EXPECT_THAT(excerpts(100, 1500), testing::Contains("1500"));
  EXPECT_LT(excerpts(100, 1500).size(), 20);
}

TEST_F(Excerpts, ACallerOfHotCodeIsKeptThoughItDoesNothingItself) {
  std::string text;
  for (int line = 1; line <= 100; ++line) text += std::to_string(line) + "\n";
  write("a.c", text);
  profile::Profile profile;
  const profile::FileId file = profile.files.add({root / "a.c"});
  const profile::ModuleId module = profile.modules.add({root / "a"});
  const profile::FunctionId caller = profile.functions.add({"main", "", module, {file, 50}});
  const profile::FunctionId callee = profile.functions.add({"f", "", module, {file, 1}});
  const profile::NodeId top = profile.nodes.add({.function = caller});
  const profile::NodeId call =
      profile.nodes.add({.parent = top, .function = callee, .call_site = {file, 70}});
  profile.tallies.push_back({.node = call, .instructions = 1'000'000});
  profile.lines = {{callee, {file, 2}, 1'000'000}, {caller, {file, 70}, 1}};
  add_source(profile);
  std::vector<std::string> texts;
  for (const profile::Excerpt& excerpt : profile.excerpts) texts.push_back(excerpt.text);
  EXPECT_THAT(texts, testing::IsSupersetOf({"2", "50", "60", "70"}));
  EXPECT_THAT(texts, testing::Not(testing::Contains("30")));
}

TEST_F(Excerpts, AHugeLineIsCut) {
  write("a.c", std::string(1'000'000, 'x'));
  EXPECT_LT(excerpts(1, 1).at(0).size(), 1000);
}

TEST_F(Excerpts, OnlyRegularFilesAreRead) {
  EXPECT_THAT(excerpts(1, 1), IsEmpty());
  mkfifo((root / "a.c").c_str(), 0600);
  EXPECT_THAT(excerpts(1, 1), IsEmpty());
}

}  // namespace
}  // namespace eaves::collect
