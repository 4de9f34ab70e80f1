// The rule on loops that could run on several cores, in a program that uses one.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "views/advice/rules.hpp"
#include "views/dependences/pragmas.hpp"
#include "views/dependences/wording.hpp"
#include "views/reports/columns.hpp"
#include "views/reports/dots.hpp"
#include "views/units.hpp"

namespace eaves::views::advising {
namespace {

// Starting and joining a team takes microseconds, which the gain leaves out.
constexpr double shortest_entry_ns = 100'000;
// Each thread gets a copy of an array that a reduction goes into.
constexpr std::uint64_t largest_reduced_array = 256 * 1024;

double bandwidth_gain(const Model& model, machine::Resource level, std::uint32_t threads) {
  const auto roof_for = [&](std::uint32_t count) {
    const std::vector<machine::Roof> roofs = machine::roofs_for(model.roofs, count);
    const auto roof = std::ranges::find(roofs, machine::Limit{level}, &machine::Roof::limit);
    return roof != roofs.end() ? roof->value : 0;
  };
  return roof_for(1) > 0 ? std::max(roof_for(threads) / roof_for(1), 1.0) : 1;
}

// The kernel's part and what is unexplained are taken to stay as they are.
double saved_by_threads(const Subject& subject, std::uint32_t threads, double speed_up) {
  Demands demands = subject.account.demands;
  for (const Limit limit : {Limit::throughput, Limit::divider, Limit::dependency_chain,
                            Limit::branches, Limit::memory_latency})
    demands[limit].ns /= speed_up;
  if (const std::optional<machine::Resource> level = demands[Limit::bandwidth].level)
    demands[Limit::bandwidth].ns /=
        std::min(bandwidth_gain(subject.model, *level, threads), speed_up);
  return subject.account.saved_by(demands);
}

bool is_candidate(const Model& model, const Ownership& ownership, const LoopVerdict& verdict) {
  const Code& loop = model[verdict.loop()];
  const auto is_large = [](const SourceDependence& each) {
    return each.role == dependence::Role::bins &&
           (each.variable.bytes == 0 || each.variable.bytes > largest_reduced_array);
  };
  return verdict.is_parallel() && ownership.is_users(loop) && !loop.library_location.file &&
         !verdict.watch.obstacles.exits_early &&
         ratio(loop.total.cpu_ns, loop.calls) >= shortest_entry_ns &&
         std::ranges::none_of(verdict.dependences, is_large);
}

// The subject is code that runs within the loop, and tells the options of the build.
std::string suggestion_for(const LoopVerdict& verdict, const Subject& subject) {
  const Model& model = subject.model;
  const bool has_openmp = subject.options.has("-fopenmp");
  Location above = verdict.location;
  above.line -= std::min(above.line, 1U);
  if (lower_case(source_at(model, above)).find("omp parallel") != std::string::npos)
    return has_openmp ? "It has a directive already. Give it more threads, with OMP_NUM_THREADS."
                      : "It has a directive already. Build with -fopenmp.";
  const std::string pragma = parallel_pragma(model, verdict);
  if (pragma.empty())
    return "Divide its iterations among threads. Each needs its own copy of the variables that the "
           "loop assigns.";
  return fmt::format("Put `{}` before it{}.", pragma,
                     has_openmp ? "" : ", and build with -fopenmp");
}

Finding finding_for(const LoopVerdict& verdict, std::uint32_t threads) {
  const std::string except =
      verdict.dependences.empty() ? "" : ", but for a " + describe(verdict.dependences.front());
  Finding finding{
      .rule = "parallelise",
      .finding = fmt::format("The loop could be divided among threads, and runs on one of {}.",
                             counted(threads, "core")),
      .evidence = fmt::format(
          "No iteration depended on another{}: {}.{}", except, describe_watching(verdict),
          verdict.is_certain ? "" : " `eaves run --access=exact` watches them all."),
      .takes_more_cores = true,
      .next_view = "dependencies",
      .code = verdict.loop(),
      .location = verdict.location};
  finding.gain_ns = 0;
  return finding;
}

}  // namespace

std::vector<Finding> parallel_loops(const Model& model, const Ownership& ownership,
                                    const Verdicts& verdicts, const Subjects& subjects) {
  const std::uint32_t threads = machine::most_threads(model.roofs);
  if (threads < 2 || model.ranks > 1 || model.timing.threads > 1 || verdicts.all().empty())
    return {};

  eaves::Table<std::int64_t, Context> own_ns(model.contexts.size());
  eaves::Table<const LoopVerdict*, Context> outermost(model.contexts.size());
  for (const ContextId id : model.contexts.ids()) {
    const Context& context = model[id];
    if (!context.extras) continue;
    const std::int64_t total_ns = model.total_of(id).cpu_ns;
    own_ns[id] += total_ns;
    if (!context.parent) continue;
    own_ns[context.parent] -= total_ns;
    outermost[id] = outermost[context.parent];
    const LoopVerdict* verdict = verdicts.of(context.code);
    if (outermost[id] == nullptr && verdict != nullptr && is_candidate(model, ownership, *verdict))
      outermost[id] = verdict;
  }

  std::map<const LoopVerdict*, Finding> by_loop;
  for (const ContextId id : model.contexts.ids()) {
    const LoopVerdict* verdict = outermost[id];
    if (verdict == nullptr || own_ns[id] <= 0) continue;
    if (!by_loop.contains(verdict)) by_loop[verdict] = finding_for(*verdict, threads);
    Finding& finding = by_loop[verdict];
    finding.elapsed_ns += own_ns[id];
    const auto subject = subjects.find(dot_holding(model, id));
    if (subject == subjects.end()) continue;
    const Code& loop = model[verdict->loop()];
    if (finding.suggestion.empty() || subject->second.code.module == loop.module)
      finding.suggestion = suggestion_for(*verdict, subject->second);
    const double trips = std::max(ratio(loop.iterations, loop.calls), 1.0);
    const double saved =
        saved_by_threads(subject->second, threads, trips / std::ceil(trips / threads));
    finding.gain_ns = finding.gain_ns.value_or(0) + static_cast<double>(own_ns[id]) * saved;
  }
  std::vector<Finding> findings;
  for (auto& [verdict, finding] : by_loop) {
    if (finding.gain_ns >= least_own_gain * static_cast<double>(finding.elapsed_ns))
      findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace eaves::views::advising
