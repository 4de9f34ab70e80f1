#include "experiment/timings.hpp"

#include <algorithm>
#include <cmath>

#include "experiment/addresses.hpp"
#include "experiment/chains.hpp"
#include "experiment/variants.hpp"
#include "experiment/widening.hpp"
#include "machine/kernel.hpp"

namespace eaves::experiment {
namespace {

using Variant = profile::Experiment::Variant;

// A slice is far shorter than the scheduler's, so few are interrupted, and the median ignores them.
constexpr double slice_ns = 15'000;
constexpr std::size_t slices = 7;
// A chain is marked if the copy takes this much longer with it.
constexpr double least_chain_excess = 1.15;

class Trials {
 public:
  explicit Trials(const Arena& arena) : arena_(arena) {}

  // One pass of `copy` does the work of so many instructions of the program.
  void add(Variant variant, const Copy& copy, double instructions) {
    Runnable runnable(copy, arena_);
    const double pass_ns = std::min(runnable.time(4), runnable.time(4));
    const auto passes = static_cast<std::uint64_t>(std::ceil(slice_ns / std::max(pass_ns, 1.0)));
    trials_.push_back({variant, std::move(runnable), passes, instructions});
  }

  // The variants take turns, so that a change of the clock's rate affects them all alike.
  Timings::PerInstruction run() {
    for (std::size_t slice = 0; slice < slices; ++slice) {
      for (Trial& trial : trials_) trial.ns[slice] = trial.runnable.time(trial.passes);
    }
    Timings::PerInstruction medians{};
    for (Trial& trial : trials_) {
      std::ranges::sort(trial.ns);
      medians[static_cast<std::size_t>(trial.variant)] = trial.ns[slices / 2] / trial.instructions;
    }
    return medians;
  }

 private:
  struct Trial {
    Variant variant;
    Runnable runnable;
    std::uint64_t passes;
    double instructions;
    std::array<double, slices> ns{};
  };

  const Arena& arena_;
  std::vector<Trial> trials_;
};

// Eaves and Xbyak both throw where an instruction has no such form, and a fault is thrown too.
void unless_impossible(const auto& attempt) {
  try {
    attempt();
  } catch (const std::exception&) {
    // The variant has no figure.
  }
}

void add_variants(Trials& trials, const Copy& copy, double instructions, OperationPool& pool) {
  using Change = std::optional<Copy> (*)(const Copy&, OperationPool&);
  const auto add = [&](Variant variant, const Copy& from, Change change) {
    std::optional<Copy> changed;
    unless_impossible([&] {
      changed = change(from, pool);
      if (changed) trials.add(variant, *changed, instructions);
    });
    return changed;
  };
  add(Variant::no_divisions, copy, without_divisions);
  if (const std::optional<Copy> unchained = add(Variant::no_chains, copy, without_chains)) {
    add(Variant::no_chains_or_divisions, *unchained, without_divisions);
    add(Variant::interleaved, *unchained, unrolled);
  }
  add(Variant::no_repeated_divisions, copy, without_repeated_divisions);
  add(Variant::no_conversions, copy, without_conversions);
  add(Variant::no_gathers, copy, without_gathers);
  add(Variant::no_spills, copy, without_spills);
  add(Variant::no_branches, copy, without_branches);

  const machine::Isa isa = machine::Isa::host();
  const auto add_widened = [&](Variant variant, int bytes) {
    unless_impossible([&] {
      if (const std::optional<Widened> wide = widened(copy, bytes, pool))
        trials.add(variant, wide->copy, instructions * wide->factor);
    });
  };
  if (isa.avx) add_widened(Variant::vectors_256, 32);
  if (isa.avx512) add_widened(Variant::vectors_512, 64);
}

}  // namespace

std::optional<Timings> time_copies(const Path& path, const Arena& arena,
                                   const profile::Profile& profile) {
  std::optional<Timings> result;
  unless_impossible([&] {
    OperationPool pool;
    Copy copy = copy_of(path, pool);
    assign_addresses(copy, profile);
    cut_at_gaps(copy, pool);

    const auto instructions = static_cast<double>(path.size());
    Trials trials(arena);
    trials.add(Variant::unchanged, copy, instructions);
    add_variants(trials, copy, instructions, pool);
    Timings timings{trials.run()};
    const double unchained = timings.ns[static_cast<std::size_t>(Variant::no_chains)];
    if (unchained > 0 && timings.ns.front() > least_chain_excess * unchained)
      timings.chain = critical_chain(copy);
    result = std::move(timings);
  });
  return result;
}

}  // namespace eaves::experiment
