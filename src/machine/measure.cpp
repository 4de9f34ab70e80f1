#include "machine/measure.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "machine/kernel.hpp"
#include "machine/team.hpp"
#include "machine/topology.hpp"
#include "machine/working_set.hpp"

namespace eaves::machine {
namespace {

// The thread counts take turns, on other cores and pages each time, so that neither a busy spell
// nor a busy core decides a roof.
constexpr std::size_t turns = 3;
// FMA+add is a roof of its own where it beats FMA alone by more than noise does.
constexpr double least_gain = 1.03;

// A kernel, and the roof that it competes for.
struct Candidate {
  Roof roof;
  Kernel kernel;
  std::optional<std::size_t> level;
};

std::vector<Candidate> all_candidates() {
  const Isa isa = Isa::host();
  std::vector<Candidate> all;
  for (const Arithmetic& arithmetic : arithmetic_for(isa)) {
    all.push_back(
        {{Roof::Kind::compute, arithmetic.limit(), arithmetic.precision}, Kernel(arithmetic, isa)});
  }
  for (std::size_t level = 0; level < level_count; ++level) {
    for (const Sweep& sweep : sweeps_for(isa)) {
      if (sweep.streaming && level != dram_level) continue;
      all.push_back(
          {{Roof::Kind::memory, {static_cast<Resource>(level)}}, Kernel(sweep, isa), level});
    }
  }
  return all;
}

// The best repeat, and how far the median one falls short of it.
Roof roof_from(Roof roof, std::vector<double> rates) {
  std::ranges::sort(rates);
  roof.value = rates.back();
  if (roof.value > 0) roof.spread = 1 - rates[rates.size() / 2] / roof.value;
  return roof;
}

// The share of all repeats in which other work kept a thread off its core.
double displaced_share(const std::vector<Trial>& trials) {
  double displaced = 0;
  std::size_t repeats = 0;
  for (const Trial& trial : trials) {
    displaced += trial.displaced;
    repeats += trial.rates.size();
  }
  return displaced / static_cast<double>(repeats);
}

// Candidates for one roof are neighbours, and FMA+add follows its FMA.
std::vector<Roof> best_roofs(const std::vector<Candidate>& candidates,
                             const std::vector<Trial>& trials) {
  std::vector<Roof> roofs;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const Roof roof = roof_from(candidates[i].roof, trials[i].rates);
    if (!roofs.empty() && same_limit(roofs.back(), roof)) {
      if (roof.value > roofs.back().value) roofs.back() = roof;
    } else if (roof.limit.resource != Resource::fma_add ||
               roof.value > least_gain * roofs.back().value) {
      roofs.push_back(roof);
    }
  }
  std::erase_if(roofs, [](const Roof& roof) { return roof.value == 0; });
  return roofs;
}

}  // namespace

std::vector<Roof> measure_roofs(const std::vector<std::uint32_t>& thread_counts,
                                const Progress& progress, std::chrono::milliseconds time) {
  const Clock::time_point start = Clock::now();
  const auto tick = [&] {
    const std::chrono::duration<double> spent = Clock::now() - start;
    if (progress) progress(spent < 0.99 * time ? spent / time : 0.99);
  };
  tick();

  const std::vector<Core> cores = usable_cores();
  for (const std::uint32_t threads : thread_counts) {
    if (threads == 0 || threads > cores.size()) {
      fail("cannot measure roofs for {} threads on {} usable cores", threads, cores.size());
    }
  }
  const std::vector<Candidate> candidates = all_candidates();
  std::vector<Trial> untried;
  untried.reserve(candidates.size());
  for (const Candidate& candidate : candidates) {
    untried.push_back({&candidate.kernel, candidate.level});
  }

  std::vector trials(thread_counts.size(), untried);
  const std::size_t slots = turns * thread_counts.size();
  for (std::size_t slot = 0; slot < slots; ++slot) {
    const std::size_t count = slot % thread_counts.size();
    const std::size_t turn = slot / thread_counts.size();
    std::vector<Core> team;
    for (std::size_t i = 0; i < thread_counts[count]; ++i) {
      team.push_back(cores[(turn + i) % cores.size()]);
    }
    repeat_trials(trials[count], team, start + time * (slot + 1) / slots, tick);
  }

  std::vector<Roof> roofs;
  for (std::size_t count = 0; count < thread_counts.size(); ++count) {
    // Steady competition lowers the best repeat as much as the median one.
    const double least_spread = displaced_share(trials[count]);
    for (Roof& roof : best_roofs(candidates, trials[count])) {
      roof.threads = thread_counts[count];
      roof.spread = std::max(roof.spread, least_spread);
      roofs.push_back(roof);
    }
  }
  if (progress) progress(1);
  return roofs;
}

}  // namespace eaves::machine
