// Each constant comes from many trials that are far shorter than a scheduler's time slice. Other
// work can only lengthen a trial, and seldom does, so the median is taken.
#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <future>
#include <random>
#include <vector>

#include "machine/constant_cache.hpp"
#include "machine/fresh_pages.hpp"
#include "machine/host.hpp"
#include "machine/kernel.hpp"
#include "machine/topology.hpp"

namespace eaves::machine {
namespace {

using Stopwatch = std::chrono::steady_clock;

constexpr std::size_t trials_per_constant = 32;
constexpr std::uint64_t cache_line_bytes = 64;
constexpr std::uint64_t small_page_bytes = 4096;
// A working set is this many times the size of the level that it is to miss.
constexpr std::uint64_t set_multiple = 4;

double ns_since(Stopwatch::time_point start) {
  return std::chrono::duration<double, std::nano>(Stopwatch::now() - start).count();
}

double quartile(std::vector<double> values, std::size_t which) {
  std::ranges::sort(values);
  return values.empty() ? 0 : values[which * values.size() / 4];
}

// For each trial, the time of one of the `steps` that trial(number) makes.
std::vector<double> times_per_step(std::uint64_t steps, auto trial, std::size_t trials) {
  std::vector<double> times;
  for (std::size_t number = 0; number < trials; ++number) {
    const Stopwatch::time_point start = Stopwatch::now();
    trial(number);
    times.push_back(ns_since(start) / static_cast<double>(steps));
  }
  return times;
}

double ns_per_step(std::uint64_t steps, auto trial) {
  return quartile(times_per_step(steps, trial, trials_per_constant), 2);
}

double measure_cycle() {
  constexpr std::uint64_t multiplications = 200'000;
  constexpr std::uint64_t cycles_of_each = 3;
  return ns_per_step(multiplications * cycles_of_each, [](std::uint64_t value) {
    for (std::uint64_t i = 0; i < multiplications; ++i) asm volatile("imul %0, %0" : "+r"(value));
  });
}

// Branches on random bytes are mispredicted half of the time, and those on equal bytes never.
double measure_misprediction() {
  constexpr std::size_t branches = 32'768;
  std::vector<std::uint8_t> bytes(branches * trials_per_constant);
  const auto branch_on_each = [&](std::size_t trial) {
    for (const std::uint8_t& byte : std::span(bytes).subspan(trial * branches, branches))
      asm volatile("cmpb $0, %0; je 1f; nop; 1:" ::"m"(byte) : "cc");
  };
  const double predicted_ns = ns_per_step(branches, branch_on_each);
  std::ranges::generate(bytes, std::independent_bits_engine<std::mt19937, 1, unsigned>());
  const double random_ns = ns_per_step(branches, branch_on_each);
  return std::max(2 * (random_ns - predicted_ns), 0.0);
}

// Loads from each of a power of two of places in turn, in an order that no prefetcher can follow.
// The memory holds zeros, so adding what was loaded to the next address only makes that wait.
class RandomWalk {
 public:
  RandomWalk(const FreshPages& pages, std::uint64_t places, std::uint64_t spacing)
      : base_(pages.data().data()), mask_(places - 1), spacing_(spacing) {}

  // Brings the places into the caches.
  RandomWalk& warmed() {
    walk<false>(3 * (mask_ + 1));
    return *this;
  }
  double interval_ns() {
    constexpr std::uint64_t loads = 8192;
    return ns_per_step(loads, [&](std::size_t) { walk<false>(loads); });
  }
  Constants::Load measure() {
    constexpr std::uint64_t loads = 2048;
    const double interval = interval_ns();
    return {ns_per_step(loads, [&](std::size_t) { walk<true>(loads); }), interval};
  }

  // Once others have evicted the places, a walk is too slow to keep them. So the best of several
  // counts.
  Constants::Load measure_in_cache() {
    constexpr int attempts = 5;
    Constants::Load best = warmed().measure();
    for (int attempt = 1; attempt < attempts; ++attempt) {
      const Constants::Load load = warmed().measure();
      best = {std::min(best.latency_ns, load.latency_ns),
              std::min(best.interval_ns, load.interval_ns)};
    }
    return best;
  }

 private:
  template <bool is_dependent>
  [[gnu::noinline]] void walk(std::uint64_t loads) {
    constexpr std::uint64_t odd = 0x9e3779b1;
    const auto [base, mask, spacing, first] = *this;
    const int half = std::countr_one(mask) / 2;
    // Lines that lie a page apart are spread over the sets of the caches.
    const std::uint64_t line_in_page = spacing - cache_line_bytes;
    std::uint64_t loaded = 0;
    for (std::uint64_t step = first; step != first + loads; ++step) {
      std::uint64_t place = step * odd & mask;
      place = (place ^ place >> half) * odd & mask;
      const std::byte* address = base + place * spacing + (place >> 2 & line_in_page);
      asm("" : "+r"(address));
      loaded =
          *reinterpret_cast<const volatile std::uint64_t*>(address + (is_dependent ? loaded : 0));
    }
    steps_ += loads;
  }

  const std::byte* base_;
  std::uint64_t mask_;
  std::uint64_t spacing_;
  std::uint64_t steps_ = 0;
};

// Brings all pages in, and returns what 4 KiB took in each stretch of 2 MiB.
std::vector<double> touch_all(const FreshPages& pages) {
  return times_per_step(
      huge_page_bytes / small_page_bytes,
      [&](std::size_t number) {
        for (std::size_t offset = 0; offset < huge_page_bytes; offset += small_page_bytes)
          *static_cast<volatile std::byte*>(&pages.data()[number * huge_page_bytes + offset]) = {};
      },
      pages.data().size() / huge_page_bytes);
}

Constants::Load excess(Constants::Load load, Constants::Load over) {
  return {std::max(load.latency_ns - over.latency_ns, 0.0),
          std::max(load.interval_ns - over.interval_ns, 0.0)};
}

RandomWalk dense_walk(const FreshPages& pages, std::uint64_t bytes) {
  return {pages, std::bit_floor(bytes / cache_line_bytes), cache_line_bytes};
}

// One stream is slower than two, whose prefetches overlap, so a fill is the mean of both. Updating
// an array in place adds a write-back.
Constants::Stream measure_stream(std::span<std::byte> data) {
  constexpr std::size_t bytes_per_trial = 2 << 20;
  constexpr std::size_t stride = 3 * cache_line_bytes;
  const std::size_t slice_bytes = std::min(data.size(), bytes_per_trial);
  const std::uint64_t passes = bytes_per_trial / slice_bytes;
  std::size_t slices = 0;
  const auto next_slice = [&] {
    return data.subspan(slices++ % (data.size() / slice_bytes) * slice_bytes, slice_bytes);
  };
  const Isa isa = Isa::host();
  const auto ns_per_line = [&](std::uint32_t arrays, std::uint32_t stored) {
    const Kernel kernel({isa.avx ? isa::Width::v256 : isa::Width::v128, arrays, arrays, stored},
                        isa);
    return ns_per_step(passes * slice_bytes / cache_line_bytes,
                       [&](std::size_t) { kernel.run(next_slice(), passes); });
  };
  const double strided_ns = ns_per_step(passes * (slice_bytes / stride), [&](std::size_t) {
    const std::span<std::byte> slice = next_slice();
    for (std::uint64_t pass = 0; pass < passes; ++pass)
      for (std::size_t offset = 0; offset < slice.size(); offset += stride)
        asm volatile("cmpb $0, %0" ::"m"(slice[offset]) : "cc");
  });
  const double one_ns = ns_per_line(1, 0);
  return {(one_ns + ns_per_line(2, 0)) / 2, std::max(ns_per_line(1, 1) - one_ns, 0.0), strided_ns};
}

// Halves a set from half of L3 on, until loads from it are nearer to L3's speed than to DRAM's. The
// limit then lies between that set and its double.
double measure_usable_share(const FreshPages& pages, const std::vector<Cache>& caches,
                            const Constants& constants) {
  const double midway_ns = (constants.levels[1].interval_ns + constants.levels[2].interval_ns) / 2;
  const std::uint64_t size = caches[2].size_bytes;
  const std::uint64_t first =
      std::bit_floor(std::min<std::uint64_t>(size, pages.data().size()) / 2);
  std::uint64_t bytes = first;
  while (bytes > set_multiple * caches[1].size_bytes &&
         dense_walk(pages, bytes).warmed().interval_ns() > midway_ns)
    bytes /= 2;
  return bytes == first ? 1 : 1.5 * static_cast<double>(bytes) / static_cast<double>(size);
}

void measure_memory(const std::vector<Cache>& caches, Constants& constants) {
  constexpr std::uint64_t least_bytes = 128 << 20;
  constexpr std::uint64_t most_bytes = 512 << 20;
  constexpr std::uint64_t pages_beyond_tlb = 16'384;
  const std::uint64_t last_bytes = caches.empty() ? 0 : caches.back().size_bytes;
  const std::uint64_t bytes =
      std::clamp(std::bit_ceil(set_multiple * last_bytes), least_bytes, most_bytes);
  if (available_memory_bytes() < 3 * bytes) return;
  // The working set of L2 or L3.
  const auto set_bytes = [&](std::size_t level) {
    return std::bit_floor(std::min(set_multiple * caches[level - 1].size_bytes,
                                   caches[level - 1].size_bytes + caches[level].size_bytes / 2));
  };
  const std::size_t levels = std::min<std::size_t>(caches.size(), 3);

  // Each of the two has been pushed out of the caches by the other when it is first walked.
  const FreshPages huge(bytes);
  const FreshPages small(bytes, FreshPages::Size::small);
  // A hypervisor may be slow to back huge pages. Advice must not rest on the lucky ones.
  constants.huge_page_fault_ns = quartile(touch_all(huge), 3);
  constants.page_fault_ns = quartile(touch_all(small), 1);
  constants.levels[2] = dense_walk(huge, bytes).measure();
  constants.tlb_miss[1] = excess(dense_walk(small, bytes).measure(), constants.levels[2]);
  constants.tlb_miss[0] =
      excess(RandomWalk(small, pages_beyond_tlb, small_page_bytes).measure_in_cache(),
             dense_walk(huge, pages_beyond_tlb * cache_line_bytes).measure_in_cache());
  for (std::size_t level = 1; level < levels; ++level)
    constants.levels[level - 1] = dense_walk(huge, set_bytes(level)).measure_in_cache();
  if (levels == 3) constants.usable_l3_share = measure_usable_share(huge, caches, constants);

  // Some CPUs skip the write-back of a line of zeros.
  std::ranges::fill(small.data(), std::byte{0x3f});
  constants.streams[2] = measure_stream(small.data());
  for (std::size_t level = 1; level < levels; ++level)
    constants.streams[level - 1] = measure_stream(small.data().first(set_bytes(level)));
}

// Two threads take turns to raise a counter. On a busy machine they seldom run at the same time, so
// each trial is very short, and the measurement ends at a deadline.
double measure_line_transfer(const Core& other) {
  constexpr std::uint64_t round_trips = 100;
  constexpr std::size_t trials = 200;
  constexpr std::uint64_t stop = ~std::uint64_t{0};
  constexpr double patience_ns = 300e6;
  alignas(2 * cache_line_bytes) static std::atomic<std::uint64_t> turn;
  turn = 0;
  const auto partner = std::async(std::launch::async, [&] {
    pin_to(other.cpu);
    for (std::uint64_t seen = 0; seen != stop; seen = turn)
      if (seen % 2 != 0) turn.compare_exchange_strong(seen, seen + 1);
  });
  std::vector<double> times;
  const Stopwatch::time_point begun = Stopwatch::now();
  while (times.size() < trials && ns_since(begun) < patience_ns) {
    const Stopwatch::time_point start = Stopwatch::now();
    for (std::uint64_t i = 0; i < round_trips; ++i) {
      const std::uint64_t sent = ++turn;
      for (std::uint16_t spins = 1; turn == sent; ++spins) {
        if (spins != 0 || ns_since(begun) < patience_ns) continue;
        turn = stop;
        return quartile(times, 1);
      }
    }
    times.push_back(ns_since(start) / (2 * round_trips));
  }
  turn = stop;
  return quartile(times, 1);
}

}  // namespace

Constants measure_constants() {
  const std::vector<Core> cores = usable_cores();
  return std::async(std::launch::async,
                    [&] {
                      pin_to(cores.front().cpu);
                      Constants constants;
                      measure_memory(cores.front().caches, constants);
                      constants.cycle_ns = measure_cycle();
                      constants.misprediction_ns = measure_misprediction();
                      if (cores.size() > 1)
                        constants.line_transfer_ns = measure_line_transfer(cores[1]);
                      return constants;
                    })
      .get();
}

}  // namespace eaves::machine
