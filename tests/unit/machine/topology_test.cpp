// Topologies, and the working sets chosen for them, on machines that hwloc makes up.
#include "machine/topology.hpp"

#include <gmock/gmock.h>

#include "machine/working_set.hpp"
#include "sandbox.hpp"

namespace eaves::machine {
namespace {

using testing::ElementsAre;

constexpr std::uint64_t kib = 1024;
constexpr std::uint64_t mib = kib * kib;
constexpr std::uint64_t plenty = mib * mib;

class Topology : public Sandbox {
 protected:
  std::vector<Core> cores_of(const std::string& description) {
    set("HWLOC_SYNTHETIC", description);
    return usable_cores();
  }

  // Two packages, each with two L3s of two cores, each core with two hardware threads.
  std::vector<Core> server() {
    return cores_of(
        "package:2 l3:2(size=33554432) l2:2(size=524288) l1d:1(size=32768) core:1 pu:2");
  }
};

std::vector<std::uint64_t> bytes_of(const WorkingSets& sets) {
  std::vector<std::uint64_t> bytes;
  for (const WorkingSet& set : sets) bytes.push_back(set.bytes);
  return bytes;
}

TEST_F(Topology, TakesOneThreadOfEachCoreAndSpreadsThem) {
  std::vector<std::uint32_t> cpus;
  for (const Core& core : server()) cpus.push_back(core.cpu);
  EXPECT_THAT(cpus, ElementsAre(0, 8, 4, 12, 2, 10, 6, 14));
}

TEST_F(Topology, DescribesEachCacheOfACore) {
  const std::vector<Cache> caches = server()[1].caches;  // the first core of the second package
  ASSERT_EQ(caches.size(), 3);
  EXPECT_THAT(caches[0], testing::FieldsAre(1, 32 * kib, 64, 0, 1, 4));
  EXPECT_THAT(caches[1], testing::FieldsAre(2, 512 * kib, 64, 0, 1, 4));
  EXPECT_THAT(caches[2], testing::FieldsAre(3, 32 * mib, 64, 0, 2, 2));
}

TEST_F(Topology, EachWorkingSetOutgrowsTheLevelInsideAndFitsItsOwn) {
  const std::vector<Core> cores = server();
  EXPECT_THAT(bytes_of(working_sets(std::span(cores).first(1), plenty)[0]),
              ElementsAre(16 * kib, 128 * kib, 2 * mib, 8 * (32 * mib + 544 * kib)));
  // With all cores, two share each L3.
  EXPECT_EQ(working_sets(cores, plenty)[7][dram_level].bytes, 8 * (16 * mib + 544 * kib));
}

TEST_F(Topology, ASmallShareOfL3AddsToL2) {
  const std::vector<Core> cores =
      cores_of("l3:1(size=8388608) l2:8(size=1048576) l1d:1(size=32768) core:1 pu:1");
  EXPECT_EQ(working_sets(cores, plenty)[0][2].bytes, mib + mib / 2);
}

TEST_F(Topology, DramShrinksToTheBudgetButNeverIntoTheCache) {
  const std::vector<Core> cores = server();
  const auto one = std::span(cores).first(1);
  EXPECT_EQ(working_sets(one, 128 * mib)[0][dram_level].bytes, 128 * mib);
  EXPECT_EQ(working_sets(one, 64 * mib)[0][dram_level].bytes, 0);
}

TEST_F(Topology, WithoutKnownCachesOnlyDramIsMeasured) {
  EXPECT_THAT(bytes_of(working_sets(cores_of("core:2 pu:1"), plenty)[0]),
              ElementsAre(0, 0, 0, 128 * mib));
}

}  // namespace
}  // namespace eaves::machine
