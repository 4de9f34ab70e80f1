#include "engine/clients/memory_tracing/bursts.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "engine/core/kernel.hpp"

namespace eaves::engine {
namespace {

constexpr std::int64_t ms = 1'000'000;

struct Budget {
  std::int64_t permille;  // of the time that the thread has run untraced
  std::int64_t advance_ns;
  // Without this cap, a long run would spend its savings, and much memory, on cold code at its end.
  std::int64_t most_saved_ns;
};
// There is a budget for each Kind. Together they limit the tracing of a long run to a fifth of its
// time. The advances let a short run have a deep burst after the one that its start-up got.
constexpr std::array<Budget, 4> full_budgets{
    {{20, 20 * ms, 20 * ms}, {30, 0, 5 * ms}, {150, 100 * ms, 2000 * ms}, {50, 30 * ms, 500 * ms}}};
// In a plain run, a short thread has no budget for short bursts. The advances of the other kinds
// are only for code that asks for a burst.
constexpr std::array<Budget, 4> light_budgets{
    {{2, -40'000, 5 * ms}, {4, 20 * ms, 30 * ms}, {6, 30 * ms, 200 * ms}, {10, -100'000, 20 * ms}}};
// A program mostly goes on as it began. So after this much untraced time, a plain run earns its
// budgets more slowly.
constexpr std::int64_t full_rate_ns = 2000 * ms;
constexpr std::int64_t later_slowdown = 3;
// Before this much untraced time, a plain run has no burst that nobody asked for.
constexpr std::int64_t first_routine_burst_ns = 60 * ms;
// Code that waits for memory runs hardly slower while it is traced. So a plain run charges a burst
// no more than this for each word, and for each visit to the dispatcher.
constexpr std::int64_t tracing_ns_per_word = 15;
constexpr std::int64_t skimming_ns_per_word = 3;
constexpr std::int64_t tracing_ns_per_visit = 20'000;
constexpr std::int64_t longest_uncharged_factor = 4;
// This leaves time for the other threads' next ticks, at which they join a deep burst.
constexpr std::int64_t sharing_search_ns = 7 * ms;
// The thread that leads a deep burst extends it by this much at each buffer. So the other threads
// soon stop tracing if that thread goes to sleep.
constexpr std::int64_t joint_lease_ns = 12 * ms;

const Budget& budget_of(Bursts::Kind kind, bool is_light) {
  return (is_light ? light_budgets : full_budgets)[static_cast<std::size_t>(kind)];
}

constexpr std::uint64_t short_burst_words = 32 * kib;
constexpr std::uint64_t dependence_burst_words = 64 * kib;
constexpr std::uint64_t short_burst_translations = 64;
constexpr std::uint64_t cold_translations = 256;
constexpr std::uint64_t most_saved_translations = 1024;
constexpr std::uint64_t words_per_cold_translation = 200;
constexpr std::int64_t shortest_rest_ns = 8 * ms;
constexpr std::int64_t longest_brief_ns = 3 * ms;
constexpr std::int64_t shortest_deep_limit_ns = 100 * ms;
constexpr std::int64_t shortest_light_deep_limit_ns = 40 * ms;
constexpr std::int64_t longest_deep_ns = 2000 * ms;

// The fewest words that are traced before a level counts as settled, and again afterwards.
constexpr std::uint64_t first_level_words = 8 * kib;
constexpr std::uint64_t inner_level_words = 32 * kib;
constexpr std::uint64_t last_level_words = 512 * kib;

std::int64_t cpu_ns() { return now_ns(CLOCK_THREAD_CPUTIME_ID); }

}  // namespace

void Bursts::restart() {
  end();
  earlier_threads_ns_ += std::exchange(clock_ns_, 0);
}

std::int64_t Bursts::untraced_ns() const {
  return earlier_threads_ns_ + clock_ns_ - std::reduce(spent_ns_.begin(), spent_ns_.end());
}

std::int64_t Bursts::saved_ns(Kind kind) const {
  const auto index = static_cast<std::size_t>(kind);
  const Budget& budget = budget_of(kind, is_light_);
  std::int64_t earning_ns = untraced_ns();
  if (is_light_ && earning_ns > full_rate_ns)
    earning_ns = full_rate_ns + (earning_ns - full_rate_ns) / later_slowdown;
  return earning_ns * budget.permille / 1000 + budget.advance_ns - spent_ns_[index] -
         forfeited_ns_[index];
}

bool Bursts::is_granted(Kind kind, HotSpots::Need::Priority priority) const {
  const std::int64_t advance_ns = budget_of(kind, is_light_).advance_ns;
  switch (priority) {
    case HotSpots::Need::Priority::overdue:
      if (kind != Kind::deep || untraced_ns() >= deep_retry_ns_) return true;
      [[fallthrough]];
    case HotSpots::Need::Priority::first: return can_afford(kind);
    case HotSpots::Need::Priority::again: return saved_ns(kind) >= advance_ns / 2;
    default: return untraced_ns() >= first_routine_burst_ns && saved_ns(kind) >= advance_ns;
  }
}

std::optional<Bursts::Kind> Bursts::due(HotSpots::Need need) const {
  if (now_ns(CLOCK_MONOTONIC) < joint_.end) return Kind::deep;
  if (is_light_) {
    if (is_granted(Kind::deep, need.deep)) return Kind::deep;
    if (is_granted(Kind::brief, need.brief)) return Kind::brief;
    return watches_dependences() ? std::optional(Kind::dependence) : std::nullopt;
  }
  // However much is saved up, a deep burst waits for as long as the last one took.
  const std::int64_t rest_ns = untraced_ns() - untraced_at_deep_ns_;
  if (rest_ns >= std::max(last_deep_ns_, shortest_rest_ns) && can_afford(Kind::deep))
    return Kind::deep;
  if (watches_dependences()) return Kind::dependence;
  return can_afford(Kind::brief) ? std::optional(Kind::brief) : std::nullopt;
}

bool Bursts::begin(Kind kind, memory::Hierarchy& caches, bool has_other_threads) {
  skims_ = is_light_ && kind == Kind::deep && caches.levels() == memory::most_levels;
  clock_ns_ = cpu_ns();
  const std::int64_t deep_limit_ns =
      is_light_ ? std::clamp(untraced_ns() / 100, shortest_light_deep_limit_ns, longest_deep_ns)
                : std::clamp(untraced_ns() / 4, shortest_deep_limit_ns, longest_deep_ns);
  std::int64_t limit_ns = kind == Kind::deep ? deep_limit_ns : longest_brief_ns;
  if (kind == Kind::dependence) {
    ++dependence_bursts_;
    limit_ns += is_light_ ? untraced_ns() / 50 : deep_limit_ns;
  }
  if (kind == Kind::deep) {
    untraced_at_deep_ns_ = untraced_ns();
    last_deep_ns_ = 0;
    const std::int64_t now = now_ns(CLOCK_MONOTONIC);
    std::int64_t until = joint_.end;
    leads_ = until <= now && joint_.end.compare_exchange_strong(until, now + joint_lease_ns);
    if (leads_) joint_.sharing_end = has_other_threads ? now + sharing_search_ns : 0;
  }
  const auto index = static_cast<std::size_t>(kind);
  forfeited_ns_[index] +=
      std::max<std::int64_t>(saved_ns(kind) - budget_of(kind, is_light_).most_saved_ns, 0);
  kind_ = kind;
  deadline_ns_ = clock_ns_ + limit_ns;
  forfeited_translations_ = 0;
  mark_ = {};
  charged_words_ = 0;
  // The skimmer has a second level of its own.
  caches.set_settled(skims_ ? caches.levels() - 1 : 0);
  for (std::size_t level = 1; level + 1 < caches.levels(); ++level)
    caches.level(level).begin_burst();
  return leads_;
}

bool Bursts::searches_shared_lines() const {
  return kind_ == Kind::deep && now_ns(CLOCK_MONOTONIC) < joint_.sharing_end;
}

std::int64_t Bursts::take_spent_ns(std::uint64_t words) {
  const std::int64_t now = cpu_ns();
  const std::int64_t spent = now - std::exchange(clock_ns_, now);
  spent_ns_[static_cast<std::size_t>(kind_)] += spent;
  if (kind_ == Kind::deep) last_deep_ns_ += spent;
  if (is_light_ && (kind_ == Kind::brief || kind_ == Kind::deep)) {
    const std::int64_t ns_per_word = skims_ ? skimming_ns_per_word : tracing_ns_per_word;
    const auto traced = static_cast<std::int64_t>(words - std::exchange(charged_words_, words));
    const std::int64_t uncharged =
        std::clamp<std::int64_t>(spent - traced * ns_per_word - tracing_ns_per_visit, 0,
                                 spent - spent / longest_uncharged_factor);
    forfeited_ns_[static_cast<std::size_t>(kind_)] -= uncharged;
    deadline_ns_ += uncharged;
  }
  return spent;
}

// A level has settled once the burst has filled it, or has all but stopped bringing it new lines.
bool Bursts::has_settled(memory::Hierarchy& caches, std::size_t level, std::uint64_t words) {
  if (level == 0) return words >= first_level_words;
  memory::Cache& cache = caches.level(level);
  const std::uint64_t novelties = cache.novelties();
  if (cache.is_refilled()) return true;

  const std::uint64_t least = level + 1 == caches.levels() ? last_level_words : inner_level_words;
  if (words < mark_.words + std::max(mark_.words / 2, least)) return false;
  const Mark before = std::exchange(mark_, {words, novelties});
  return novelties - before.novelties <= novelties / 64;
}

bool Bursts::goes_on(memory::Hierarchy& caches, std::uint64_t words, std::uint64_t translations,
                     bool lacks_iterations) {
  const std::size_t goal =
      kind_ == Kind::deep ? caches.levels() : std::max<std::size_t>(caches.levels() - 1, 1);
  if (caches.settled() < goal && has_settled(caches, caches.settled(), words)) {
    caches.set_settled(caches.settled() + 1);
    settled_at_ = words;
    if (caches.settled() < goal) mark_ = {words, caches.level(caches.settled()).novelties()};
  }
  // If a deep burst is too short for the last level to settle, so are those that follow it soon.
  if (kind_ == Kind::deep && last_deep_ns_ >= shortest_light_deep_limit_ns / 2)
    deep_retry_ns_ = caches.settled() < goal ? 2 * untraced_ns() : 0;

  if (kind_ == Kind::short_burst)
    return words < short_burst_words && translations < short_burst_translations;
  // Code that runs only once, as at the start and the end, would waste the budget and much memory
  // on translations. A burst therefore earns translations by tracing words, and can save up only a
  // few.
  const std::uint64_t earned = cold_translations + words / words_per_cold_translation;
  forfeited_translations_ = std::max(
      forfeited_translations_, earned - std::min(earned, translations + most_saved_translations));
  const bool is_cold = translations > earned - forfeited_translations_;
  if (clock_ns_ >= deadline_ns_ || is_cold) return false;
  // Every second of these bursts is twice as long, every fourth four times, and so on. Loops with
  // short iterations are then watched in many phases, and those with long ones now and then.
  if (kind_ == Kind::dependence)
    return lacks_iterations || words < dependence_burst_words
                                           << std::countr_zero(dependence_bursts_);
  if (kind_ == Kind::deep && !leads_) return now_ns(CLOCK_MONOTONIC) < joint_.end;
  if (leads_) joint_.end = now_ns(CLOCK_MONOTONIC) + joint_lease_ns;
  const std::uint64_t least = kind_ == Kind::deep ? last_level_words : inner_level_words;
  const std::uint64_t further = std::max(skims_ ? settled_at_ / 2 : settled_at_, least);
  return caches.settled() < goal || words < settled_at_ + further || searches_shared_lines();
}

void Bursts::end() {
  if (std::exchange(leads_, false)) joint_.end = 0;
}

}  // namespace eaves::engine
