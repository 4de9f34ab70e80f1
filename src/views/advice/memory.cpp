// Rules on how a loop gets its data.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "views/advice/rules.hpp"
#include "views/limits/memory_demands.hpp"
#include "views/model/access_model.hpp"
#include "views/model/stall_model.hpp"
#include "views/units.hpp"

namespace eaves::views::advising {
namespace {

using memory::Pattern;

constexpr std::int64_t line_bytes = 64;
constexpr std::int64_t largest_structure = 4 * line_bytes;

// Accesses of one pattern that leave much of each cache line unused, or that wait for it.
struct Waste {
  const profile::Access* worst = nullptr;
  double line_use = 0;
  double latency_share = 1;  // of the loop's latency, which these accesses can have caused
  std::string evidence;
};

std::optional<Waste> waste_of(const Subject& subject, Pattern pattern) {
  Waste waste;
  std::int64_t all = 0;
  std::int64_t matching = 0;
  for (const profile::Access* access : subject.accesses) {
    all += access->count;
    if (access->pattern != pattern) continue;
    matching += access->count;
    if (!waste.worst || access->count > waste.worst->count) waste.worst = access;
  }
  const profile::CacheTraffic traffic = subject.model.access.traffic_of(subject.id);
  const std::int64_t fetched = traffic.lines_fetched * line_bytes;
  waste.line_use = ratio(traffic.bytes_used, fetched);
  // A stride costs little while the data stay in L1, or while its neighbours use the rest.
  const bool misses = ratio(traffic.l1_misses.value, traffic.l1_misses.instructions) >= 0.02;
  // Irregular accesses are not prefetched, however much of each line they use.
  const bool waits =
      pattern == Pattern::irregular && subject.account.limit == Limit::memory_latency;
  if (ratio(matching, all) < 0.1 || !misses || fetched == 0 || (waste.line_use > 0.5 && !waits))
    return {};
  waste.evidence = fmt::format(
      "Such accesses are {} of the loop's; in the cache model, it uses {} of each line that it "
      "fetches.",
      percent_of(matching, all), percent_of(traffic.bytes_used, fetched));
  return waste;
}

std::string name_of(const Model& model, const profile::Variable& variable) {
  std::string name = variable_text(model, variable);
  if (name.starts_with('t')) name.front() = 'T';
  return name.empty() ? "An array" : name;
}

// In order, the accesses are prefetched, and use all of each line.
Verdict about_waste(const Subject& subject, const Waste& waste, Finding finding) {
  Demands in_order = subject.account.demands;
  in_order[Limit::memory_latency].ns *= 1 - waste.latency_share;
  double& bandwidth_ns = in_order[Limit::bandwidth].ns;
  bandwidth_ns =
      std::min(bandwidth_ns, dense_bandwidth_ns(subject.model, subject.id, waste.line_use));
  const double saved = subject.account.saved_by(in_order);
  if (!is_worth_advice(subject, saved)) return {};
  finding.evidence += ' ' + waste.evidence;
  finding = about(subject, saved, std::move(finding));
  if (waste.worst->location.line != 0) finding.location = waste.worst->location;
  return finding;
}

}  // namespace

Verdict constant_stride(const Subject& subject) {
  std::optional<Waste> waste = waste_of(subject, Pattern::constant);
  if (!waste) return {};
  const std::int64_t stride = std::abs(waste->worst->stride_bytes);
  // A stride does not wait for another miss to give its address, and a short one is prefetched.
  const profile::Stalls stalls = stalls_of(subject.model, subject.id);
  const auto is_irregular = [](const profile::Access* each) {
    return each->pattern >= Pattern::irregular;
  };
  waste->latency_share =
      stride <= largest_structure && std::ranges::any_of(subject.accesses, is_irregular)
          ? 0
          : 1 - ratio(stalls.dependent_misses, unprefetched_misses(stalls));
  return about_waste(
      subject, *waste,
      {"constant-stride", "The loop strides through memory, and wastes most of each cache line.",
       fmt::format("{} is accessed in steps of {} bytes.",
                   name_of(subject.model, waste->worst->variable), exact(stride)),
       stride > largest_structure
           ? "Interchange the loops so that the innermost walks along memory, or transpose the "
             "array. If the nest needs both directions, work in blocks."
           : "Turn the array of structures into a structure of arrays, or move the fields that "
             "this loop does not use into an array of their own."});
}

Verdict gather(const Subject& subject) {
  const char* suggestion =
      "Store the data in the order in which they are used, or copy them into that order once if "
      "they are used many times. Failing that, sort the indices.";
  const double saved = saved_as(subject, profile::Experiment::Variant::no_gathers).value_or(0);
  if (is_worth_advice(subject, saved)) {
    return about(subject, saved,
                 {"gather", "Vectors are gathered or scattered one element at a time.",
                  fmt::format("{} of the instructions here do that. A copy of the loop with plain "
                              "loads and stores was timed.",
                              percent_of(subject.instructions_of(isa::Operation::gather),
                                         subject.dot.instructions)),
                  suggestion});
  }
  const std::optional<Waste> waste = waste_of(subject, Pattern::irregular);
  if (!waste) return {};
  return about_waste(
      subject, *waste,
      {"gather", "The loop jumps about in memory, so its cache lines are not prefetched.",
       name_of(subject.model, waste->worst->variable) + " is accessed irregularly.", suggestion});
}

}  // namespace eaves::views::advising
