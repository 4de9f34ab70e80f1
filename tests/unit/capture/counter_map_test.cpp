#include "capture/counter_map.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "sandbox.hpp"

namespace eaves::capture {
namespace {

using CounterFile = Sandbox;

TEST_F(CounterFile, ReadsCountersThatFollowAHoleInTheSamePage) {
  constexpr format::Counter border = 64 * 1024;
  constexpr format::Counter first = border - format::fixed_slots * sizeof(std::int64_t);
  CounterMap counter_map;
  const RoutineId routine = counter_map.slots.add({{.edge = {0}, .instruction = 0x1000}});
  counter_map.pages.push_back({counter_map.frames.add({routine}), 0, first});

  const std::string stem = root / "image";
  const std::int64_t count = 999;
  std::ofstream(format::counts_path(stem, 0))
      .seekp(border)
      .write(reinterpret_cast<const char*>(&count), sizeof count)
      .seekp(2L * border - 1)
      .put(0);

  const ThreadCounts counts = counter_map.read_thread(stem, 0);
  ASSERT_EQ(counts.transfers.size(), 1U);
  EXPECT_EQ(counts.transfers[0].count, count);
}

}  // namespace
}  // namespace eaves::capture
