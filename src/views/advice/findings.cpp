// Applies the rules, and decides which of their findings are shown, and in which order.
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "views/advice/rules.hpp"
#include "views/units.hpp"

namespace eaves::views::advising {
namespace {

// The first three are shares of the time in which the program computes.
constexpr double least_time = 0.02;
constexpr double least_gain = 0.01;
constexpr double least_time_without_gain = 0.1;
constexpr std::int64_t least_ns = 10'000'000;

void examine(const Subject& subject, std::vector<Finding>& findings) {
  const auto apply = [&](Verdict (*rule)(const Subject&)) {
    Verdict verdict = rule(subject);
    if (!verdict) return false;
    const double least = least_own_gain * static_cast<double>(verdict->elapsed_ns);
    if (verdict->gain_ns.value_or(least) < least && !verdict->advises_stopping &&
        !verdict->of_module)
      return false;
    findings.push_back(std::move(*verdict));
    return true;
  };
  if (!subject.is_users) {
    if (is_application(subject.model, subject.code)) apply(at_roof);
    return;
  }
  apply(no_debug_info);
  // Code without optimisation has the symptoms of most other rules.
  if (apply(false_sharing) || apply(unoptimised)) return;
  apply(math_calls);
  const std::size_t before = findings.size();
  for (const auto rule : {branches, set_conflicts}) apply(rule);
  if (!apply(constant_stride) && !apply(memory_latency)) apply(gather);
  for (const auto rule : {dependency_chain, division, conversion, spills, no_fma}) apply(rule);
  for (const auto rule : {scalar_loop, aliasing, narrow_vectors, remainder_loop, masked_lanes})
    apply(rule);
  if (findings.size() == before && !apply(at_roof)) apply(unknown_cause);
}

// The greater gain first; then what is worth knowing without one, by time.
bool comes_before(const Finding& a, const Finding& b) {
  const auto rank = [](const Finding& each) {
    return std::tuple(each.gain_ns > 0 && !each.takes_more_cores, each.gain_ns, each.elapsed_ns);
  };
  return rank(a) > rank(b);
}

// Merges the findings that one change mends: those about a module's build, and those about a source
// line that was inlined in several places.
std::vector<Finding> merged(const Model& model, std::vector<Finding> findings) {
  std::ranges::stable_sort(findings, comes_before);
  std::map<std::tuple<std::string_view, profile::ModuleId, Location, CodeId>, std::size_t> places;
  std::vector<Finding> sums;
  std::vector<std::int64_t> others;
  for (Finding& finding : findings) {
    const bool is_placed = finding.of_module || finding.location.line != 0;
    const auto [place, is_new] = places.try_emplace(
        {finding.rule, model[finding.code].module,
         finding.of_module ? Location{} : finding.location, is_placed ? CodeId{} : finding.code},
        sums.size());
    if (is_new) {
      sums.push_back(std::move(finding));
      others.push_back(0);
      continue;
    }
    Finding& sum = sums[place->second];
    sum.elapsed_ns += finding.elapsed_ns;
    if (sum.gain_ns) *sum.gain_ns += finding.gain_ns.value_or(0);
    if (finding.elapsed_ns != 0) ++others[place->second];
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    if (others[i] == 0) continue;
    sums[i].evidence +=
        fmt::format(" The same goes for {}.",
                    counted(others[i], "more loop or function", "more loops or functions"));
  }
  return sums;
}

// Estimates the program's elapsed time from its CPU time, as for any row. The estimate can fall
// below a row's when long-lived threads take turns, so the longest finding is a lower limit.
std::int64_t computing_ns(const Model& model, const std::vector<Finding>& findings) {
  std::int64_t most = model.elapsed_ns({model.total, model.timing});
  for (const Finding& finding : findings) most = std::max(most, finding.elapsed_ns);
  return most;
}

}  // namespace

Finding about(const Subject& subject, std::optional<double> saved, Finding finding) {
  finding.code = subject.id;
  finding.location = subject.code.location;
  finding.elapsed_ns = subject.model.elapsed_ns(subject.dot);
  if (saved) finding.gain_ns = *saved * static_cast<double>(finding.elapsed_ns);
  return finding;
}

Finding at_busiest_line(const Subject& subject, analysis::Predicate matches, Finding finding) {
  const Location line = analysis::busiest_line(subject.listing, matches);
  if (line.line != 0) finding.location = line;
  return finding;
}

std::vector<Finding> findings_of(const Model& model) {
  if (!model.run.counted || !model.run.timed) return {};
  const Ownership ownership(model);
  std::vector<Finding> findings = imbalances(model, ownership);
  add_waiting(model, ownership, findings);
  const Verdicts verdicts(model);
  const Subjects subjects = subjects_of(model, ownership, verdicts);
  for (const auto& [id, subject] : subjects) {
    examine(subject, findings);
    if (Verdict calls = system_calls(subject, ownership)) findings.push_back(std::move(*calls));
  }
  if (Verdict faults = page_faults(model, subjects)) findings.push_back(std::move(*faults));
  std::ranges::move(parallel_loops(model, ownership, verdicts, subjects),
                    std::back_inserter(findings));
  findings = merged(model, std::move(findings));

  const std::int64_t whole_ns = computing_ns(model, findings);
  std::erase_if(findings, [&](const Finding& finding) {
    const double time = ratio(finding.elapsed_ns, whole_ns);
    if (finding.elapsed_ns < least_ns) return true;
    if (!finding.gain_ns || finding.advises_stopping) return time < least_time_without_gain;
    return time < least_time || *finding.gain_ns < least_gain * static_cast<double>(whole_ns);
  });
  for (Finding& finding : findings) {
    if (finding.gain_ns)
      finding.gain_percent = 100 * *finding.gain_ns / static_cast<double>(whole_ns);
  }
  std::ranges::stable_sort(findings, comes_before);
  return findings;
}

}  // namespace eaves::views::advising
