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
  std::size_t size = 0;
  for (const EventBytes& event : events)
    size += packer.pack(std::bit_cast<Event>(event), &log[size]);
  log.resize(size);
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

TEST(EventPacking, ThinsOutInPlace) {
  std::mt19937 random(2);  // NOLINT(cert-msc51-cpp)
  for (const unsigned one_left_out_in : {2, 3, 50}) {
    PackedLog log = packed(random_events(random));
    const std::vector<EventBytes> all = unpacked(log);
    std::vector<EventBytes> kept;
    std::span<const std::byte> rest = log;
    EventPacker packer;
    EventPacker unpacker;
    std::size_t size = 0;
    for (const EventBytes& expected : all) {
      Event event;
      ASSERT_TRUE(unpacker.unpack(rest, event));
      if (random() % one_left_out_in == 0) continue;
      std::array<std::byte, EventPacker::most_bytes> bytes{};
      const std::size_t length = packer.pack(event, bytes.data());
      std::copy_n(bytes.begin(), length, &log[size]);
      size += length;
      kept.push_back(expected);
    }
    log.resize(size);
    EXPECT_EQ(unpacked(log), kept);
  }
}

}  // namespace
}  // namespace eaves::capture
