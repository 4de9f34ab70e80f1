// Spends the small budgets of a plain run where the time goes.
//
// A spot is 64 bytes of code in one context. It asks for a brief burst at its third time sample,
// and for a deep one later, or soon if it misses the second cache level. Once it has been
// traced, it asks again only after many times as many samples. A spot that has taken much of the
// time and is still untraced gets its burst whatever the budget, so that early phases of a program
// cannot starve later ones. Spots are kept by hash, and one thread and its signal handler use them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/index.hpp"
#include "engine/clients/memory_tracing/traced_block.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

class HotSpots {
 public:
  struct Need {
    enum class Priority : std::uint8_t { none, again, first, overdue };
    Priority brief = Priority::none;
    Priority deep = Priority::none;
  };

  // Counts a time sample outside any burst.
  Need add_sample(const Context& context, Address instruction) {
    Spot& spot = *(latest_ = &at(context, instruction));
    ++spot.samples;
    ++samples_;
    return {priority_of(spot.brief, brief_rules), priority_of(spot.deep, deep_rules_of(spot))};
  }
  // The spot of the last sample has got a burst that it asked for, which may yet miss it.
  void grant(bool is_deep) {
    Request& request = is_deep ? latest_->deep : latest_->brief;
    request.due_at = 2 * latest_->samples;
    if (latest_->samples >= (is_deep ? deep_rules_of(*latest_) : brief_rules).overdue_at &&
        request.late_attempts < most_late_attempts)
      ++request.late_attempts;
  }

  // Counts a tick in a burst, and returns whether the burst may stay. A row's time is scaled
  // up from its untraced part, so the burst must not take over code that has hardly run untraced.
  bool admits_burst(const Context& context, Address instruction) {
    constexpr std::uint32_t most_refusals = 4;
    Spot& spot = at(context, instruction);
    refusals_ = ++spot.traced_ticks > 2 * spot.samples ? refusals_ + 1 : 0;
    return refusals_ < most_refusals;
  }

  void begin_burst() { refusals_ = 0; }

  // A brief burst has seen enough of the block.
  void cover(const TracedBlock& traced_block, bool needs_deep_burst) {
    for_each_spot(traced_block, [&](Spot& spot) {
      spot.brief = {std::max(8 * spot.samples, brief_rules.again_at), true};
      spot.needs_deep_burst |= needs_deep_burst;
    });
  }
  // A deep burst has seen the block with all levels settled.
  void cover_deeply(const TracedBlock& traced_block) {
    for_each_spot(traced_block, [](Spot& spot) {
      spot.deep = {std::max(8 * spot.samples, deep_rules.again_at), true};
    });
  }

 private:
  static constexpr Address spot_bytes = 64;
  static constexpr std::uint8_t most_late_attempts = 2;
  // No spot is overdue with less than this part of the thread's samples.
  static constexpr std::uint32_t samples_per_overdue_sample = 100;

  // These count a spot's time samples.
  struct Rules {
    std::uint32_t first_at;
    std::uint32_t overdue_at;
    std::uint32_t again_at;
  };
  static constexpr Rules brief_rules{3, 10, 64};
  static constexpr Rules deep_rules{20, 64, 1024};
  // Code that seldom misses the second level needs a deep burst only to have figures for its
  // traffic.
  static constexpr Rules unhurried_deep_rules{100, 300, 1024};

  struct Request {
    std::uint32_t due_at = 0;
    bool is_met = false;
    std::uint8_t late_attempts = 0;
  };
  struct Spot {
    std::uint32_t samples = 0;
    std::uint32_t traced_ticks = 0;
    Request brief;
    Request deep;
    bool needs_deep_burst = false;
  };

  static const Rules& deep_rules_of(const Spot& spot) {
    return spot.needs_deep_burst ? deep_rules : unhurried_deep_rules;
  }
  [[nodiscard]] Need::Priority priority_of(const Request& request, const Rules& rules) const {
    const std::uint32_t samples = latest_->samples;
    if (samples < std::max(request.due_at, rules.first_at)) return Need::Priority::none;
    if (request.is_met) return Need::Priority::again;
    const bool is_overdue =
        request.late_attempts < most_late_attempts &&
        samples >= std::max(rules.overdue_at, samples_ / samples_per_overdue_sample);
    return is_overdue ? Need::Priority::overdue : Need::Priority::first;
  }
  Spot& at(const Context& context, Address instruction) {
    return spots_[hash_of(context.id.index, instruction / spot_bytes) % spots_.size()];
  }
  void for_each_spot(const TracedBlock& traced_block, auto visit) {
    for (Address address = align_down(traced_block.code.begin, spot_bytes);
         address < traced_block.code.end; address += spot_bytes)
      visit(at(*traced_block.context, address));
  }

  std::array<Spot, 1024> spots_{};
  Spot* latest_ = nullptr;
  std::uint32_t samples_ = 0;
  std::uint32_t refusals_ = 0;
};

}  // namespace eaves::engine
