#include "capture/event_packing.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace eaves::capture {
namespace {

using EventBytes = std::array<std::uint8_t, sizeof(Event)>;
using PackedLog = std::vector<std::byte>;

// Each event differs from the one before in up to 63 bytes.
std::vector<EventBytes> random_events(std::mt19937& random) {
  std::vector<EventBytes> events(500);
  EventBytes bytes{};
  for (EventBytes& event : events) {
    for (auto changes = random() % (1U << random() % 7); changes != 0; --changes)
      bytes[random() % bytes.size()] = static_cast<std::uint8_t>(random());
    event = bytes;
  }
  return events;
}

PackedLog packed(const std::vector<EventBytes>& events) {
  PackedLog log(events.size() * EventPacker::most_bytes);
  EventPacker packer;
  std::byte* end = log.data();
  for (const EventBytes& event : events)
    end = packer.pack(words_of(std::bit_cast<Event>(event)), event[offsetof(Event, place)], end);
  log.resize(end - log.data());
  return log;
}

std::vector<EventBytes> unpacked(std::span<const std::byte> log) {
  std::vector<EventBytes> events;
  EventPacker unpacker;
  for (Event event; unpacker.unpack(log, event);)
    events.push_back(std::bit_cast<EventBytes>(event));
  return events;
}

TEST(EventPacking, GivesBackEveryByteAndLeavesOutAnEventThatIsCutShort) {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  std::vector<EventBytes> events = random_events(random);
  PackedLog log = packed(events);
  EXPECT_EQ(unpacked(log), events);
  log.pop_back();
  events.pop_back();
  EXPECT_EQ(unpacked(log), events);
}

TEST(EventPacking, TakesFourBytesForACallThatRepeatsTheLast) {
  const auto bytes_for = [](std::uint32_t calls) {
    std::vector<EventBytes> events;
    for (std::uint32_t i = 0; i < calls; ++i) {
      const std::int64_t now = 1'000'000'000'000 + std::int64_t{i} * 4095;
      events.push_back(std::bit_cast<EventBytes>(Event{.begin = now - i % 700,
                                                       .end = now,
                                                       .bytes = 8,
                                                       .place = 3,
                                                       .sequence = i,
                                                       .request = 2 * i,
                                                       .kind = Event::Kind::send}));
    }
    EXPECT_EQ(unpacked(packed(events)), events);
    return packed(events).size();
  };
  EXPECT_EQ(bytes_for(1002) - bytes_for(2), 1000 * 4);
}

TEST(EventPacking, GivesBackTimesOfEveryWidth) {
  std::vector<EventBytes> events;
  std::int64_t now = 0;
  for (int bits = 0; bits < 56; ++bits) {
    for (const std::int64_t time : {(std::int64_t{1} << bits) - 1, std::int64_t{1} << bits}) {
      now += time;
      for (const Event& event :
           {Event{now, now, now}, Event{now - time, now, now}, Event{now, now, now - time}})
        events.push_back(std::bit_cast<EventBytes>(event));
    }
  }
  EXPECT_EQ(unpacked(packed(events)), events);
}

TEST(EventPacking, StaysWithinADamagedLog) {
  std::mt19937 random(2);  // NOLINT(cert-msc51-cpp)
  for (std::size_t size = 0; size < 500; ++size) {
    PackedLog log(size, std::byte{0xff});
    if (size % 2 == 0) std::ranges::generate(log, [&] { return static_cast<std::byte>(random()); });
    EXPECT_LE(unpacked(log).size(), size / 4);
  }
}

TEST(EventPacking, GivesEachCallTheHighestLevelOfItsEventsAndLeavesOutAnUnfinishedOne) {
  std::uint32_t chosen = 0;
  while (level_of(chosen) <= level_of(0)) ++chosen;
  std::vector<EventBytes> events;
  for (const Event& event :
       {Event{.sequence = chosen, .flags = Event::continues}, Event{}, Event{},
        Event{.kind = Event::Kind::finalize}, Event{.flags = Event::continues}})
    events.push_back(std::bit_cast<EventBytes>(event));
  std::vector<std::pair<std::size_t, std::uint8_t>> calls;
  for_each_call(packed(events), [&](std::span<const Event> call, std::uint8_t level) {
    calls.emplace_back(call.size(), level);
  });
  const decltype(calls) expected{
      {2, level_of(chosen)}, {1, level_of(0)}, {1, Event::highest_level}};
  EXPECT_EQ(calls, expected);
}

}  // namespace
}  // namespace eaves::capture
