// Finds the cache lines that move between the cores of threads which are traced at the same time.
//
// Each thread sums up its use of each line in one trace buffer, and compares that with what other
// threads have published about their latest buffers. The true order of their accesses is lost, so
// the result is the most transfers that there can have been. A use has as many rounds as it came
// back to the same bytes, and a line moves at most once for each round that both threads made.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "engine/clients/memory_tracing/trace_records.hpp"

namespace eaves::engine {

// One kind of use of a line in one buffer: its reading or its writing.
struct LineUse {
  std::uint64_t bytes = 0;  // a bit for each
  std::uint64_t round = 0;  // the same, for the current round
  std::uint32_t rounds = 0;

  void add(std::uint64_t mask) {
    if (rounds == 0 || (round & mask) != 0) {
      ++rounds;
      round = 0;
    }
    round |= mask;
    bytes |= mask;
  }
};

// What all threads have published. They race, which costs nothing but precision.
struct PublishedLines {
  struct Use {
    std::uint64_t bytes;
    std::uint64_t buffer;  // its number among those of all threads
    std::uint32_t rounds;
    std::uint32_t thread;
  };
  struct Entry {
    memory::Line line;
    Use read;
    Use written;
  };

  std::atomic<std::uint64_t> buffers = 0;
  std::array<Entry, 4096> entries{};
};

class SharingSearch {
 public:
  SharingSearch(Cells cells, PublishedLines& published, std::uint32_t thread)
      : cells_(cells), published_(published), thread_(thread) {}

  // The next trace does not follow the last.
  void skip() { buffers_ = {}; }
  void follow(TraceWords trace);

 private:
  struct Used {
    memory::Line line = 0;
    const Point* point = nullptr;  // the last that wrote, or else the first
    LineUse read;
    LineUse written;
  };

  void note(const Point& point, Address address);
  void count_transfers(const Used& used, const PublishedLines::Entry& entry);
  void publish(const Used& used, PublishedLines::Entry& entry) const;

  Cells cells_;
  PublishedLines& published_;
  std::uint32_t thread_;
  std::array<std::uint64_t, 3> buffers_{};  // the numbers of this thread's, the latest first
  std::array<Used, 1024> used_{};
};

}  // namespace eaves::engine
