// Rules on the time that code spends waiting: for the kernel, for a branch, or for a cache line.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "memory/geometry.hpp"
#include "views/advice/rules.hpp"
#include "views/limits/experiments.hpp"
#include "views/limits/memory_demands.hpp"
#include "views/model/stall_model.hpp"
#include "views/units.hpp"

namespace eaves::views::advising {
namespace {

// The allocator's own system calls go away with the faults.
bool manages_memory(const Code& code) {
  std::string_view name = code.bare_name;
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  if (name.starts_with("GI_"))
    name.remove_prefix(std::min(name.find_first_not_of('_', 3), name.size()));
  return name == "munmap" || name == "mmap" || name == "mmap64" || name == "brk" ||
         name == "sbrk" || name == "madvise";
}

// Page faults of one cause, over all rows. Times are elapsed ones.
struct Faults {
  std::int64_t rows_ns = 0;
  double gain_ns = 0;
  double count = 0;
  const Subject* worst = nullptr;
  double worst_gain_ns = 0;
  std::map<std::string, double> variables;  // with their share of `count`

  // `saved_ns` is CPU time.
  void add(const Subject& subject, double saved_ns, double faults) {
    if (!(saved_ns > 0) || subject.dot.cpu_ns == 0) return;
    const std::int64_t elapsed_ns = subject.model.elapsed_ns(subject.dot);
    const double gain = std::min(saved_ns / static_cast<double>(subject.dot.cpu_ns), 1.0) *
                        static_cast<double>(elapsed_ns);
    rows_ns += elapsed_ns;
    gain_ns += gain;
    count += faults;
    if (faults > 0 && gain > worst_gain_ns) {
      worst = &subject;
      worst_gain_ns = gain;
    }
    if (const auto* source = main_source(subject.model, subject.id, StallKind::page_fault))
      variables[variable_text(subject.model, source->variable)] += faults;
  }

  [[nodiscard]] std::string evidence() const {
    constexpr std::size_t most_named = 3;
    std::vector<std::string> names;
    for (const auto& [name, faults] : variables)
      if (!name.empty()) names.push_back(name);
    std::ranges::stable_sort(names, std::greater{},
                             [&](const std::string& name) { return variables.at(name); });
    names.resize(std::min(names.size(), most_named));
    return fmt::format("About {} page faults are of this kind{}{}.",
                       format(std::round(count), Unit::count),
                       names.empty() ? "" : ", most of them in ", join(names, ", and "));
  }
};

}  // namespace

// The samples of a small row are often those of the hot loop next to it.
bool is_worth_advice(const Subject& subject, double saved) {
  constexpr double least_saving = 0.15;
  constexpr std::int64_t fewest_samples = 30;
  return saved >= least_saving && subject.dot.samples >= fewest_samples;
}

Verdict about_stall(const Subject& subject, double saved, StallKind kind, Finding finding) {
  if (!is_worth_advice(subject, saved)) return {};
  finding = about(subject, saved, std::move(finding));
  finding.next_view = "bottlenecks";
  const profile::StallSource* source = main_source(subject.model, subject.id, kind);
  if (source != nullptr && source->location.line != 0) finding.location = source->location;
  return finding;
}

Verdict page_faults(const Model& model, const Subjects& subjects) {
  constexpr double lines_per_page = 4096.0 / memory::line_bytes;
  const machine::Constants& constants = model.constants;
  // The kernel has just cleared a new page, so that is in the cache. One that is reused may not be.
  const double reuse_ns =
      lines_per_page * (constants.streams[2].fill_ns + constants.streams[2].write_back_ns);
  const bool huge_pages_help = constants.page_fault_ns > 2 * constants.huge_page_fault_ns;
  Faults repeated;
  Faults first;
  for (const auto& [id, subject] : subjects) {
    const KernelTime kernel = stalls_of(model, id).kernel;
    if (manages_memory(model[subject.code.function]))
      repeated.add(subject, static_cast<double>(kernel.call_ns), 0);
    if (kernel.fault_ns == 0) continue;
    const double refaults =
        static_cast<double>(kernel.faults) * ratio(kernel.refault_ns, kernel.fault_ns);
    const double fresh = static_cast<double>(kernel.faults) - refaults;
    // The row's own instructions run while it waits for the lines of reused memory.
    const auto user_ns = static_cast<double>(subject.dot.cpu_ns - kernel.fault_ns - kernel.call_ns);
    // A row with a few repeated faults must not dilute the finding with all of its time.
    if (10 * kernel.refault_ns > kernel.fault_ns) {
      const double added_ns = std::max(refaults * reuse_ns - user_ns, 0.0);
      repeated.add(subject, static_cast<double>(kernel.refault_ns) - added_ns, refaults);
    }
    const auto fresh_ns = static_cast<double>(kernel.fault_ns - kernel.refault_ns);
    // A fault that takes as long as many small ones is that of a huge page already, or of a file.
    if (huge_pages_help && fresh_ns < 8 * fresh * constants.page_fault_ns)
      first.add(subject, fresh_ns - fresh * (constants.huge_page_fault_ns + reuse_ns), fresh);
  }

  const bool are_repeated = repeated.worst != nullptr && repeated.gain_ns > first.gain_ns;
  const Faults& faults = are_repeated ? repeated : first;
  // Every program has some faults, and they are scattered over its rows.
  constexpr double least_share_of_run = 0.08;
  const auto run_ns = static_cast<double>(model.elapsed_ns({model.total, model.timing}));
  if (faults.worst == nullptr || faults.gain_ns < least_share_of_run * run_ns) return {};
  Finding finding = about(
      *faults.worst, {},
      are_repeated
          ? Finding{"page-faults",
                    "Memory is given back to the kernel and faulted in again, over and over.",
                    faults.evidence(),
                    "Allocate those blocks once, outside the loop, and reuse them. Or have glibc "
                    "keep "
                    "freed memory: set MALLOC_MMAP_MAX_=0 and MALLOC_TRIM_THRESHOLD_=17179869184."}
          : Finding{
                "page-faults", "Touching fresh memory takes a page fault for each 4 KiB.",
                faults.evidence(),
                "Ask for huge pages: set GLIBC_TUNABLES=glibc.malloc.hugetlb=1, or call madvise() "
                "with MADV_HUGEPAGE on the large blocks. Or touch less memory."});
  finding.next_view = "bottlenecks";
  finding.elapsed_ns = faults.rows_ns;
  finding.gain_ns = faults.gain_ns;
  // The faults of memset and the like are mended where the block comes from.
  const profile::StallSource* source = main_source(model, faults.worst->id, StallKind::page_fault);
  if (!faults.worst->is_users && source != nullptr && source->variable.allocated_at.line != 0)
    finding.location = source->variable.allocated_at;
  return finding;
}

Verdict false_sharing(const Subject& subject) {
  const profile::Stalls stalls = stalls_of(subject.model, subject.id);
  const bool is_false = stalls.false_transfers > stalls.true_transfers;
  const double saved = subject.account.saved_by_scaling(Limit::sharing, 0);
  const std::string& evidence = subject.account.demands[Limit::sharing].evidence;
  if (is_false) {
    return about_stall(
        subject, saved, StallKind::false_sharing,
        {"false-sharing", "Threads write to different data in one cache line.", evidence,
         "Let each thread work in a local variable and store it once at the end, or "
         "pad and align each thread's data to 128 bytes. In a parallel loop, give "
         "each thread larger contiguous chunks."});
  }
  return about_stall(subject, saved, StallKind::true_sharing,
                     {"true-sharing", "Threads keep updating the same data.", evidence,
                      "Give each thread a copy of its own, and combine the copies at the end, as "
                      "OpenMP's reduction clause does."});
}

Verdict branches(const Subject& subject) {
  const profile::Stalls stalls = stalls_of(subject.model, subject.id);
  const double exits = ratio(stalls.exit_mispredictions, stalls.mispredictions);
  const bool are_exits = exits > 0.5;
  const std::string& evidence = subject.account.demands[Limit::branches].evidence;
  Demands predicted = subject.account.demands;
  predicted[Limit::branches].ns *= are_exits ? 1 - exits : exits;
  if (are_exits) {
    return about_stall(
        subject, subject.account.saved_by(predicted), StallKind::misprediction,
        {"branches", "The loop's exit is mispredicted, as its number of trips varies.", evidence,
         "Sort or group the entries by their number of trips, pad them to one length, or merge the "
         "loop with the one around it."});
  }

  // Code without the branch does the work of both sides, and selects. Over the examples in bench/,
  // that took the core this much longer. A copy shows whether the selects also form a chain.
  constexpr double cost_of_selecting = 1.3;
  const double cost_of_copy = copy_ns(subject.model, subject.id, Variant::no_branches).value_or(0) /
                              copy_ns(subject.model, subject.id, Variant::unchanged).value_or(1);
  predicted.set_core(cost_of_selecting * std::max(cost_of_copy, 1.0) * predicted.core_ns());
  const double saved = subject.account.saved_by(predicted);
  Finding finding{"branches", "Branches that depend on the data are mispredicted.", evidence,
                  "Replace the branch by arithmetic or a select: compute both sides, and pick one "
                  "or multiply by the condition. Or sort or partition the data by that condition."};
  if (is_worth_advice(subject, saved) || subject.account.limit != Limit::branches ||
      cost_of_copy <= cost_of_selecting)
    return about_stall(subject, saved, StallKind::misprediction, std::move(finding));
  finding.evidence +=
      " A copy with selects is hardly faster, since each condition then waits for the one before.";
  finding.suggestion =
      "A select alone gains little. Use selects and work on several independent inputs in one "
      "loop, or order the data so that the branch goes the same way for long stretches.";
  finding.next_view = "bottlenecks";
  return about(subject, {}, std::move(finding));
}

Verdict memory_latency(const Subject& subject) {
  constexpr double most_overlap = 4;
  constexpr double trips_of_long_chain = 100;
  const profile::Stalls stalls = stalls_of(subject.model, subject.id);
  const double dependent = ratio(stalls.dependent_misses, unprefetched_misses(stalls));
  if (overlap_of_misses(stalls) > most_overlap && dependent < 0.5) return {};
  const Account& account = subject.account;
  const std::string& evidence = account.demands[Limit::memory_latency].evidence;
  const StallKind kind = dependent > 0.25 ? StallKind::dependent_miss : StallKind::independent_miss;
  if (dependent > 0.8 && subject.mean_trips() >= trips_of_long_chain) {
    // A prefetched chain still waits for each line to come from L2.
    Demands in_order = account.demands;
    double& latency_ns = in_order[Limit::memory_latency].ns;
    latency_ns = std::min(latency_ns, static_cast<double>(stalls.dependent_misses) *
                                          subject.model.constants.levels[0].latency_ns);
    return about_stall(
        subject, account.saved_by(in_order), kind,
        {"memory-latency",
         "The loop follows a chain of pointers or indices, one cache miss after another.", evidence,
         "Store the records in the order in which they are visited, best in an array. "
         "Failing that, follow several chains in turn in one loop."});
  }
  profile::Stalls overlapping = stalls;
  overlapping.exposed = {};
  const auto total_ns = [&](const profile::Stalls& which) {
    const std::array<double, 3> times = latencies_ns(subject.model.constants, which);
    return std::reduce(times.begin(), times.end());
  };
  if (!(total_ns(stalls) > 0)) return {};
  return about_stall(
      subject,
      account.saved_by_scaling(Limit::memory_latency, total_ns(overlapping) / total_ns(stalls)),
      kind,
      {"memory-latency", "The loop waits for cache misses that hardly overlap.", evidence,
       "Work on a batch of 16 or more items in turn, or prefetch that far ahead with "
       "__builtin_prefetch, so that their misses overlap. Or make the data compact enough for the "
       "cache."});
}

Verdict set_conflicts(const Subject& subject) {
  const profile::Stalls stalls = stalls_of(subject.model, subject.id);
  const double share = ratio(stalls.conflict_misses, unprefetched_misses(stalls));
  if (share < 0.5) return {};
  Demands padded = subject.account.demands;
  padded[Limit::memory_latency].ns *= 1 - share;
  padded[Limit::bandwidth].ns *= 1 - ratio(stalls.conflict_misses, stalls.misses);
  return about_stall(
      subject, subject.account.saved_by(padded), StallKind::conflict_miss,
      {"set-conflicts", "Lines that lie a large power of two apart evict each other.",
       subject.account.demands[Limit::memory_latency].evidence,
       "Pad the array's rows, or the arrays themselves, by 64 bytes each."});
}

}  // namespace eaves::views::advising
