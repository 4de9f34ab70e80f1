// Each constant comes from many trials that are far shorter than a scheduler's time slice. Other
// work can only lengthen a trial, so the lower quartile is taken.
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
#include "machine/topology.hpp"

namespace eaves::machine {
namespace {

using Stopwatch = std::chrono::steady_clock;

constexpr std::size_t trials_per_constant = 32;
constexpr std::uint64_t cache_line_bytes = 64;
constexpr std::uint64_t small_page_bytes = 4096;

double ns_since(Stopwatch::time_point start) {
  return std::chrono::duration<double, std::nano>(Stopwatch::now() - start).count();
}

double lower_quartile(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? 0 : values[values.size() / 4];
}

// The time of one of the `steps` that trial(number) makes.
double ns_per_step(std::uint64_t steps, auto trial, std::size_t trials = trials_per_constant) {
  std::vector<double> times;
  for (std::size_t number = 0; number < trials; ++number) {
    const Stopwatch::time_point start = Stopwatch::now();
    trial(number);
    times.push_back(ns_since(start) / static_cast<double>(steps));
  }
  return lower_quartile(times);
}

double measure_cycle() {
  constexpr std::uint64_t multiplications = 200'000;
  constexpr std::uint64_t cycles_of_each = 3;
  return ns_per_step(multiplications * cycles_of_each, [](std::uint64_t value) {
    for (std::uint64_t i = 0; i < multiplications; ++i) asm volatile("imul %0, %0" : "+r"(value));
  });
}

// Branches on random bytes are mispredicted half of the time, and those on equal bytes never.
double measure_misprediction(double cycle_ns) {
  constexpr std::size_t branches = 32'768;
  constexpr double cycles_to_load_and_compare = 5;
  std::vector<std::uint8_t> bytes(branches * trials_per_constant);
  const auto branch_on_each = [&](std::size_t trial) {
    for (const std::uint8_t& byte : std::span(bytes).subspan(trial * branches, branches))
      asm volatile("cmpb $0, %0; je 1f; nop; 1:" ::"m"(byte) : "cc");
  };
  const double predicted_ns = ns_per_step(branches, branch_on_each);
  std::ranges::generate(bytes, std::independent_bits_engine<std::mt19937, 1, unsigned>());
  const double random_ns = ns_per_step(branches, branch_on_each);
  return std::max(2 * (random_ns - predicted_ns) - cycles_to_load_and_compare * cycle_ns, 0.0);
}

// Loads from each of a power of two of places in turn, in an order that no prefetcher can follow.
// The memory holds zeros, so adding what was loaded to the next address only makes that wait.
class RandomWalk {
 public:
  RandomWalk(const FreshPages& pages, std::uint64_t places, std::uint64_t spacing)
      : base_(pages.data().data()), mask_(places - 1), spacing_(spacing) {}

  Constants::Load measure(bool stays_in_cache) {
    constexpr std::uint64_t loads = 4096;
    if (stays_in_cache) walk<false>(4 * (mask_ + 1));
    return {ns_per_step(loads, [&](std::size_t) { walk<true>(loads); }),
            ns_per_step(4 * loads, [&](std::size_t) { walk<false>(4 * loads); })};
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

// Brings all pages in, and returns what 4 KiB took.
double measure_first_touch(const FreshPages& pages) {
  const auto touch_huge_page = [&](std::size_t number) {
    for (std::size_t offset = 0; offset < huge_page_bytes; offset += small_page_bytes)
      *static_cast<volatile std::byte*>(&pages.data()[number * huge_page_bytes + offset]) = {};
  };
  return ns_per_step(huge_page_bytes / small_page_bytes, touch_huge_page,
                     pages.data().size() / huge_page_bytes);
}

Constants::Load excess(Constants::Load load, Constants::Load over) {
  return {std::max(load.latency_ns - over.latency_ns, 0.0),
          std::max(load.interval_ns - over.interval_ns, 0.0)};
}

void measure_memory(const std::vector<Cache>& caches, Constants& constants) {
  constexpr std::uint64_t least_bytes = 128 << 20;
  constexpr std::uint64_t most_bytes = 512 << 20;
  constexpr std::uint64_t pages_beyond_tlb = 16'384;
  constexpr std::uint64_t cache_multiple = 4;
  const std::uint64_t last_bytes = caches.empty() ? 0 : caches.back().size_bytes;
  const std::uint64_t bytes =
      std::clamp(std::bit_ceil(2 * cache_multiple * last_bytes), least_bytes, most_bytes);
  if (available_memory_bytes() < 2 * bytes) return;
  const auto dense = [](const FreshPages& pages, std::uint64_t set_bytes) {
    return RandomWalk(pages, std::bit_floor(set_bytes / cache_line_bytes), cache_line_bytes);
  };

  Constants::Load of_few_pages;
  {
    const FreshPages huge(bytes);
    constants.huge_page_fault_ns = measure_first_touch(huge);
    constants.levels[2] = dense(huge, bytes).measure(false);
    for (std::size_t level = 1; level < std::min<std::size_t>(caches.size(), 3); ++level) {
      const std::uint64_t set_bytes = std::min(
          {2 * cache_multiple * caches[level - 1].size_bytes, caches[level].size_bytes / 2, bytes});
      constants.levels[level - 1] = dense(huge, set_bytes).measure(true);
    }
    of_few_pages = dense(huge, pages_beyond_tlb * cache_line_bytes).measure(true);
  }
  const FreshPages small(bytes, FreshPages::Size::small);
  constants.page_fault_ns = measure_first_touch(small);
  constants.tlb_miss = {
      excess(RandomWalk(small, pages_beyond_tlb, small_page_bytes).measure(true), of_few_pages),
      excess(dense(small, bytes).measure(false), constants.levels[2])};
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
        return lower_quartile(times);
      }
    }
    times.push_back(ns_since(start) / (2 * round_trips));
  }
  turn = stop;
  return lower_quartile(times);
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
                      constants.misprediction_ns = measure_misprediction(constants.cycle_ns);
                      if (cores.size() > 1)
                        constants.line_transfer_ns = measure_line_transfer(cores[1]);
                      return constants;
                    })
      .get();
}

}  // namespace eaves::machine
