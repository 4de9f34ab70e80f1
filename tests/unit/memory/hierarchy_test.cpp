#include "memory/hierarchy.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <list>
#include <map>

#include "base/error.hpp"

namespace eaves::memory {
namespace {

// The textbook's cache: a list for each set, with the latest line in front.
struct NaiveCaches {
  Geometry geometry;
  std::map<std::pair<std::size_t, Line>, std::list<std::pair<Line, bool>>> sets;
  std::array<std::int64_t, most_levels> bytes{};

  bool use(std::size_t level, Line line, bool writes) {
    if (level == geometry.size()) return true;
    auto& set = sets[{level, line % geometry[level].sets()}];
    const auto found = std::ranges::find(set, line, &std::pair<Line, bool>::first);
    if (found != set.end()) {
      found->second = found->second || writes;
      set.splice(set.begin(), set, found);
      return true;
    }
    if (set.size() == geometry[level].ways) {
      if (set.back().second) move(level, set.back().first, true);
      set.pop_back();
    }
    if (level == 0 || !writes) move(level, line, false);
    set.emplace_front(line, writes);
    return false;
  }

  void move(std::size_t level, Line line, bool writes) {
    bytes[level] += line_bytes;
    use(level + 1, line, writes);
  }
};

struct Model {
  explicit Model(const Geometry& geometry) : caches(geometry) {}

  void access(Address address, std::uint64_t bytes, bool writes = false) {
    if (!caches.try_hit(address, bytes, Hierarchy::mask_of(bytes), writes, footprint)) {
      caches.access(address, bytes, writes, {traffic, footprint});
    }
  }

  Hierarchy caches;
  Traffic traffic;
  Footprint footprint;
};

TEST(Hierarchy, AgreesWithANaiveLru) {
  EXPECT_TRUE(rc::check([] {
    const auto below = [](std::uint32_t end) {
      return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint32_t>(0, end));
    };
    Geometry geometry(1 + below(most_levels));
    for (Level& level : geometry) {
      // The model has code of its own for 8, 12 and 16 ways.
      level.ways = below(2) == 0 ? 1 + below(5) : 8 + (4 * below(3));
      level.bytes = line_bytes * level.ways * (1 + below(6));
    }
    Model model(geometry);
    NaiveCaches naive{geometry};
    std::int64_t misses = 0;
    const std::uint32_t span = 1 + below(8192);
    for (int i = 0; i < 300; ++i) {
      // Lines that are far apart share the model's hints.
      const Address address = below(span) + (Address{below(2)} << 30);
      const std::uint64_t bytes = 1 + below(below(8) == 0 ? 200 : 8);
      const bool writes = below(3) == 0;
      model.access(address, bytes, writes);
      bool hit = true;
      for (Line line = address / line_bytes; line * line_bytes < address + bytes; ++line) {
        hit = naive.use(0, line, writes) && hit;
      }
      misses += hit ? 0 : 1;
    }
    RC_ASSERT(model.traffic.misses == misses);
    for (std::size_t level = 0; level < most_levels; ++level) {
      RC_ASSERT(model.traffic.beyond[level].settled == naive.bytes[level]);
    }
  }));
}

TEST(Hierarchy, SamplesALargeLastLevelFairlyAtAnyStride) {
  constexpr std::int64_t lines = 40'000;
  for (const Address stride : {64, 128, 1024, 4096, 65536}) {
    Model model(parse_geometry("1K:2,4M:16"));
    for (Address i = 0; i < lines; ++i) model.access(i * stride, 8);
    EXPECT_NEAR(model.traffic.beyond[1].settled, lines * 64, lines * 64 / 20.0) << stride;
  }
}

TEST(Hierarchy, ThreadsFindEachOthersLinesInASharedLevel) {
  const Geometry geometry = parse_geometry("1K:2,64K:4:2");
  Model first(geometry);
  Model second(geometry);
  const auto shared = Hierarchy::make_level(geometry, 1);
  for (Model* model : {&first, &second}) {
    model->caches.share(shared);
    for (Address address = 0; address < 32768; address += 64) model->access(address, 8);
    EXPECT_EQ(model->traffic.beyond[0].settled, 32768);
  }
  EXPECT_EQ(first.traffic.beyond[1].settled, 32768);
  EXPECT_EQ(second.traffic.beyond[1].settled, 0);
}

TEST(Hierarchy, CountsTheBytesUsedOfLinesThatHaveLeft) {
  Model model(parse_geometry("64:1"));
  model.access(0, 8);
  model.access(4, 8);
  model.access(64, 8);
  EXPECT_EQ(model.traffic.lines_fetched, 1);
  EXPECT_EQ(model.traffic.bytes_used, 12);
}

TEST(Footprint, CountsDistinctLines) {
  for (const std::int64_t lines : {0, 1, 100, 3000, 500'000}) {
    Footprint even;
    Footprint all;
    for (std::int64_t line = 0; line < lines; ++line) (line % 2 == 0 ? even : all).add(line * 3);
    all |= even;
    all |= even;
    EXPECT_NEAR(all.bytes(), lines * 64, lines * 64 / 10.0);
  }
}

TEST(Geometry, ReadsWhatItWrites) {
  const Geometry geometry = parse_geometry("48k:12,1280K:10,1G:16:8");
  EXPECT_EQ(geometry, (Geometry{{49152, 12}, {1310720, 10}, {1 << 30, 16, 8}}));
  EXPECT_EQ(to_text(geometry), "48K:12,1280K:10,1G:16:8");
}

TEST(Geometry, RefusesWhatItCannotModel) {
  for (const char* text : {"", "32K", "32K:0", "32K:8,", "-1:8", "100:1", "32K:8:2", "1G:8",
                           "1M:2048", "64:1,64:1,64:1,64:1", "99999999999:8"}) {
    EXPECT_THROW(parse_geometry(text), Error) << text;
  }
}

}  // namespace
}  // namespace eaves::memory
