#include "machine/roof_cache.hpp"

#include <gmock/gmock.h>
#include <sched.h>

#include <algorithm>
#include <future>
#include <thread>

#include "base/error.hpp"
#include "machine/cache_folder.hpp"
#include "machine/host.hpp"
#include "machine/topology.hpp"
#include "sandbox.hpp"

namespace eaves::machine {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

class RoofCache : public Sandbox {
 protected:
  RoofCache() {
    set("XDG_CACHE_HOME", root / "xdg");
    set("HOME", root / "home");
    set("TMPDIR", root / "tmp");
    create_directory(root / "tmp");
  }

  // A file in the way stops root too, which permissions would not.
  void make_cache_unwritable() { write("xdg", ""); }

  static fs::path only_entry(const fs::path& folder) {
    const std::vector<fs::path> entries{fs::directory_iterator(folder), {}};
    EXPECT_EQ(entries.size(), 1);
    return entries.at(0);
  }

  static std::vector<Roof> l1(double value) {
    return {{Roof::Kind::memory, {Resource::l1}, {}, 1, value}};
  }

  const Machine machine{"A CPU", "a-1", 1};
};

TEST_F(RoofCache, KeepsEveryField) {
  cache_roofs(machine,
              {{Roof::Kind::compute, {Resource::add}, isa::Precision::single, 2, 1.0 / 3, 0.1},
               {Roof::Kind::memory, {Resource::dram}, isa::Precision::none, 1, 20, 0.25}});
  EXPECT_THAT(cached_roofs(machine),
              ElementsAre(FieldsAre(Roof::Kind::compute, Limit{Resource::add},
                                    isa::Precision::single, 2, 1.0 / 3, 0.1, false),
                          FieldsAre(Roof::Kind::memory, Limit{Resource::dram}, isa::Precision::none,
                                    1, 20, 0.25, false)));
}

TEST_F(RoofCache, KeepsKindsAndCoreCountsApart) {
  cache_roofs({.kind = "a-1", .cores = 2}, l1(2));
  cache_roofs({.kind = "a-1", .cores = 16}, l1(16));
  cache_roofs({.kind = "a-12", .cores = 64}, l1(64));
  EXPECT_THAT(cached_roofs(machine), IsEmpty());
  EXPECT_EQ(cached_roofs({.kind = "a-1", .cores = 2}).at(0).value, 2);
  EXPECT_EQ(cached_roofs_of_kind("a-1").at(0).value, 16);
  EXPECT_THAT(cached_roofs_of_kind("a"), IsEmpty());
}

TEST_F(RoofCache, IsPrivateAndFollowsTheXdgRules) {
  set("XDG_CACHE_HOME", "relative/paths/are/ignored");
  cache_roofs(machine, l1(1));
  const fs::path folder = root / "home/.cache/eaves";
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(only_entry(folder)).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(RoofCache, ADamagedFileCountsAsAbsent) {
  cache_roofs(machine, l1(123));
  const fs::path file = only_entry(root / "xdg/eaves");
  const std::string good = read_cache_file(file.filename());
  const std::string altered = std::string(good).replace(good.find("123.0"), 1, "9");
  for (const std::string& text : {std::string(), good.substr(0, good.size() / 2), altered,
                                  std::string("[1]"), std::string(R"({"roofs": [{"name": 1}]})"),
                                  std::string("\xff\xfe"), std::string(100000, '[')}) {
    write(file, text);
    EXPECT_THAT(cached_roofs(machine), IsEmpty()) << text.substr(0, 80);
  }
  write(file, "\xef\xbb\xbf" + good + "\r\n");
  EXPECT_EQ(cached_roofs(machine).at(0).value, 123);
}

TEST_F(RoofCache, AnUnwritableCacheMovesToAPrivateTemporaryFolder) {
  make_cache_unwritable();
  cache_roofs(machine, l1(7));
  EXPECT_EQ(cached_roofs(machine).at(0).value, 7);
  EXPECT_EQ(cached_roofs_of_kind(machine.kind).at(0).value, 7);
  EXPECT_EQ(fs::status(only_entry(root / "tmp")).permissions(), fs::perms::owner_all);
}

TEST_F(RoofCache, ATemporaryFolderThatOthersCanWriteIsNotUsed) {
  make_cache_unwritable();
  cache_roofs(machine, l1(7));
  const fs::path folder = only_entry(root / "tmp");
  fs::permissions(folder, fs::perms::all);
  EXPECT_THAT(cached_roofs(machine), IsEmpty());
  fs::remove(only_entry(folder));
  cache_roofs(machine, l1(7));
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(RoofCache, MeasuresOnceEvenWhenAskedTwiceAtOnce) {
  const Machine host = this_machine();
  const auto obtain = [&] {
    std::vector<double> progress;
    const auto note = [&](double done) { progress.push_back(done); };
    const std::vector<Roof> roofs =
        obtain_roofs(host, {.progress = note, .time = 0ms, .is_quiet = [] { return false; }});
    return std::pair(roofs.at(0).value, progress);
  };
  auto other = std::async(std::launch::async, obtain);
  const auto first = obtain();
  const auto second = other.get();

  EXPECT_EQ(first.first, second.first);
  EXPECT_NE(first.second.empty(), second.second.empty());
  const std::vector<double>& progress = first.second.empty() ? second.second : first.second;
  EXPECT_TRUE(std::ranges::is_sorted(progress));
  EXPECT_EQ(progress.back(), 1);
  EXPECT_EQ(this_machine().cores, host.cores) << "the affinity mask changed";
}

TEST_F(RoofCache, RefreshReplacesWhatIsCached) {
  cache_roofs(machine, l1(1e9));
  EXPECT_EQ(obtain_roofs(machine).at(0).value, 1e9);
  // A busy machine may keep any one kernel from running, and then that roof is missing.
  const std::vector<Roof> measured = obtain_roofs(machine, {.refresh = true, .time = 0ms});
  ASSERT_GT(measured.size(), 1);
  for (const Roof& roof : measured) EXPECT_NE(roof.value, 1e9);
  EXPECT_TRUE(std::ranges::equal(cached_roofs(machine), measured, {}, &Roof::value, &Roof::value));
}

TEST_F(RoofCache, ProvisionalRoofsLastUntilTheMachineIsQuiet) {
  const auto is_measured_again = [&](double spread, int attempts, bool quiet) {
    std::vector<Roof> roofs = l1(1);
    roofs.front().spread = spread;
    cache_roofs(machine, roofs, attempts);
    return obtain_roofs(machine, {.time = 0ms, .is_quiet = [=] { return quiet; }}).size() > 1;
  };
  EXPECT_FALSE(is_measured_again(0.02, 1, true));
  EXPECT_FALSE(is_measured_again(0.5, 1, false));
  EXPECT_FALSE(is_measured_again(0.5, 2, true)) << "a third attempt has to wait";
  EXPECT_TRUE(is_measured_again(0.5, 1, true));
  EXPECT_GT(cached_roofs(machine).size(), 1);
}

TEST_F(RoofCache, RoofsFromBusyCoresAreProvisional) {
  std::async(std::launch::async, [&] {
    pin_to(usable_cores().front().cpu);
    std::vector<std::jthread> rivals(3);
    for (std::jthread& rival : rivals) {
      rival = std::jthread([](const std::stop_token& token) {
        while (!token.stop_requested()) continue;
      });
    }
    EXPECT_TRUE(are_provisional(obtain_roofs(machine, {.time = 0ms})));
  }).get();
}

TEST_F(RoofCache, RefusesMoreThreadsThanCores) {
  EXPECT_THROW(obtain_roofs(machine, {.threads = 2}), Error);
}

TEST(Host, FollowsTheAffinityMaskAndKeepsItsKind) {
  const Machine whole = this_machine();
  const std::uint32_t cpu = usable_cores().back().cpu;
  std::async(std::launch::async, [&] {
    pin_to(cpu);
    EXPECT_GE(unbound_cores(), whole.cores);
    EXPECT_EQ(sched_getcpu(), cpu);
    EXPECT_THAT(this_machine(), FieldsAre(whole.cpu, whole.kind, 1));
    EXPECT_THAT(usable_cores(), ElementsAre(testing::Field(&Core::cpu, cpu)));
  }).get();
}

}  // namespace
}  // namespace eaves::machine
