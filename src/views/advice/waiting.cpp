// The rules on threads and ranks that wait for others. Unlike most, they decide by time.
#include <fmt/core.h>

#include <algorithm>

#include "base/ratio.hpp"
#include "views/advice/rules.hpp"
#include "views/events/events.hpp"

namespace eaves::views::advising {
namespace {

// This share of the run has to be at stake, since any parallel run waits a little.
constexpr double least_lost = 0.05;

class WaitingRules {
 public:
  WaitingRules(const Model& model, const Ownership& ownership)
      : model_(model), ownership_(ownership), events_(*model.events) {
    for (const trace::Lane& lane : events_.trace.lanes) {
      const bool is_main = &events_.trace.lanes[lane.rank->main_lane] == &lane;
      if (is_main || lane.time_in(Event::Kind::body) != 0) ++threads_;
    }
  }

  [[nodiscard]] Verdict judge(const CauseSum& cause) const {
    // If the work that others waited for were shared by all, each would be done this much sooner.
    const double gain_ns =
        cause.ns /
        static_cast<double>(is_of_mpi(cause.pattern) ? events_.trace.ranks.size() : threads_);
    const double lost = gain_ns / events_.analysis.efficiencies.front().time;
    if (lost < least_lost + lost_by_chance(cause)) return {};
    Verdict verdict;
    if (cause.pattern == trace::Pattern::lock) {
      verdict = lock_contention(cause);
    } else if (!cause.function || cause.is_in_runtime) {
      return {};
    } else if (is_of_mpi(cause.pattern)) {
      verdict = late_rank(cause);
    } else if (!ownership_.is_users(model_[cause.function])) {
      return {};
    } else if (cause.pattern == trace::Pattern::serial) {
      verdict = serial_phase(cause);
    } else {
      verdict = uneven_threads(cause);
    }
    if (!verdict) return {};
    if (!verdict->code) {
      verdict->code = cause.function;
      verdict->location = model_[cause.function].location;
    }
    verdict->next_view = "waits";
    verdict->gain_ns = gain_ns;
    verdict->elapsed_ns =
        static_cast<std::int64_t>(std::min(cause.ns, events_.analysis.efficiencies.front().time));
    return verdict;
  }

 private:
  // Threads that do the same work but keep losing their cores wait for each other too, in
  // proportion to that work. Returns the share of the run that this can explain.
  [[nodiscard]] double lost_by_chance(const CauseSum& cause) const {
    if (cause.pattern >= trace::Pattern::serial || 2 * cause.blocked_ns > cause.ns) return 0;
    const std::vector<trace::PathFunction>& path = events_.analysis.critical_path;
    const auto own = std::ranges::find(path, cause.function.index, &trace::PathFunction::function);
    const double share =
        own != path.end() ? own->mean_time / events_.analysis.efficiencies.front().time : 0;
    if (cause.pattern != trace::Pattern::barrier) return events_.crowding * 0.75 * share;
    // A core that shares its units with another program's thread is up to a third slower.
    constexpr double lost_to_slow_core = 1.0 / 6;
    return events_.crowding +
           (cause.late.size() == 1 && is_shared_evenly(cause.function) ? lost_to_slow_core : 0);
  }

  // Whether several threads ran nearly the same number of the function's instructions.
  [[nodiscard]] bool is_shared_evenly(CodeId function) const {
    constexpr double most_excess = 1.05;
    if (!function || model_.member_kind != Members::thread) return false;
    const Code& code = model_[function];
    const double mean = ratio(code.self.instructions, static_cast<std::int64_t>(threads_));
    return !code.shares.empty() && std::ranges::all_of(code.shares, [&](const Share& share) {
      return static_cast<double>(share.self.cost().instructions) <= most_excess * mean;
    });
  }

  [[nodiscard]] const trace::Place& place_of(const CauseSum& cause) const {
    return events_.trace.places[cause.greatest->place];
  }
  [[nodiscard]] std::string waited(const CauseSum& cause) const {
    return (cause.is_estimated ? "about " : "") + format(cause.ns / 1e9, Unit::seconds);
  }
  [[nodiscard]] std::string where_waited(const CauseSum& cause) const {
    return fmt::format("{} in {}", model_[CodeId{place_of(cause).function}].name,
                       model_[CodeId{place_of(cause).owner}].name);
  }

  [[nodiscard]] Finding late_rank(const CauseSum& cause) const {
    const bool is_blocked = 2 * cause.blocked_ns > cause.ns;
    const bool moves = 2 * cause.late.size() > events_.trace.ranks.size();
    return {.rule = "late-rank",
            .finding = fmt::format("Other ranks wait while {} {} here.",
                                   moves ? "one after another" : late_ones(cause),
                                   is_blocked ? "is blocked" : "works"),
            .evidence = fmt::format("It made {} late, and the others waited for {} in all, most of "
                                    "all at {}.",
                                    late_ones(cause), waited(cause), where_waited(cause)),
            .suggestion =
                is_blocked ? "Take this I/O or sleep off the path between two exchanges: do it "
                             "asynchronously, less often, or on all ranks at once."
                : moves    ? "The late rank changes, so sums over the run look even. Balance each "
                             "step by itself, or let ranks run ahead with nonblocking calls."
                           : "Share this work between the ranks, or give the late ones less of "
                             "the rest."};
  }

  [[nodiscard]] Finding serial_phase(const CauseSum& cause) const {
    return {
        .rule = "serial-phase",
        .finding = "One thread runs this while the others are idle.",
        .evidence = fmt::format("It runs outside all parallel regions, and the workers were idle "
                                "meanwhile for {} in all.",
                                waited(cause)),
        .suggestion = 2 * cause.blocked_ns > cause.ns
                          ? "It is blocked in system calls. Overlap those with the parallel "
                            "work, as in a task or a `single nowait` section."
                          : "Run it in parallel too, or beside the parallel work, or make it "
                            "shorter. More threads will not help with it."};
  }

  [[nodiscard]] Finding uneven_threads(const CauseSum& cause) const {
    return {.rule = "imbalance",
            .finding = "The work is shared unevenly between threads.",
            .evidence = fmt::format("It made {} late, and the others waited for {} at {}.",
                                    late_ones(cause), waited(cause), where_waited(cause)),
            .suggestion =
                "Deal the work out in smaller pieces, as with OpenMP's "
                "schedule(dynamic) or schedule(static, N)."};
  }

  [[nodiscard]] Finding lock_contention(const CauseSum& cause) const {
    const trace::Place& place = place_of(cause);
    const std::string holder =
        cause.function ? ", most of all while its holder was in " + model_[cause.function].name
                       : "";
    return {.rule = "lock-contention",
            .finding = "Threads queue for a lock or a critical section.",
            .evidence = fmt::format("They waited for {} in all at {}{}.", waited(cause),
                                    where_waited(cause), holder),
            .suggestion =
                "Move work out of the locked section. Let each thread gather its own "
                "result, as a reduction does, or give separate data separate locks.",
            .code = {place.owner},
            .location = model_[model_[ContextId{place.context}].function].call_site};
  }

  const Model& model_;
  const Ownership& ownership_;
  const Events& events_;
  std::size_t threads_ = 0;
};

}  // namespace

void add_waiting(const Model& model, const Ownership& ownership, std::vector<Finding>& findings) {
  if (!model.events || model.events->analysis.efficiencies.empty()) return;
  const WaitingRules rules(model, ownership);
  for (const CauseSum& cause : causes_of(model, true)) {
    Verdict verdict = rules.judge(cause);
    if (!verdict) continue;
    // Counts have shown the same imbalance. For threads they say more, and for ranks less.
    const auto same = std::ranges::find_if(findings, [&](const Finding& known) {
      return known.rule == "imbalance" && known.code == verdict->code;
    });
    if (same != findings.end() && verdict->rule == "imbalance") continue;
    if (same != findings.end() && verdict->rule == "late-rank" && same->gain_ns)
      same->gain_ns = std::min(same->gain_ns, verdict->gain_ns);
    findings.insert(findings.begin(), std::move(*verdict));
  }
}

}  // namespace eaves::views::advising
