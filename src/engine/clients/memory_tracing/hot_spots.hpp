// Spends the small budgets of a plain run where the time goes.
//
// A spot is 64 bytes of code in one context. It asks for a brief burst at its third time sample,
// and for a deep one if that burst finds it missing the second cache level. Once it has been
// traced, it asks again only after many times as many samples. Spots are kept by hash, and one
// thread and its signal handler use them.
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
  enum class Need : std::uint8_t { none, brief, deep };

  // Counts a time sample outside any burst.
  Need add_sample(const Context& context, Address instruction) {
    Spot& spot = *(latest_ = &at(context, instruction));
    ++spot.samples;
    if (spot.deep_at != 0 && spot.samples >= spot.deep_at) return Need::deep;
    return spot.samples >= std::max(spot.brief_at, first_brief_at) ? Need::brief : Need::none;
  }
  // The spot of the last sample has got the burst that it asked for, which may yet miss it.
  void grant(Need need) {
    if (need == Need::brief) latest_->brief_at = 3 * latest_->samples;
    if (need == Need::deep) latest_->deep_at = 2 * latest_->samples;
  }

  // Counts a tick in a long burst, and returns whether the burst may stay. A row's time is scaled
  // up from its untraced part, so the burst must not take over code that has hardly run untraced.
  bool admits_burst(const Context& context, Address instruction) {
    constexpr std::uint32_t most_refusals = 4;
    Spot& spot = at(context, instruction);
    refusals_ = ++spot.traced_ticks > 2 * spot.samples ? refusals_ + 1 : 0;
    return refusals_ < most_refusals;
  }

  // A brief burst has seen enough of the block.
  void cover(const TracedBlock& traced_block, bool needs_deep_burst) {
    for_each_spot(traced_block, [&](Spot& spot) {
      spot.brief_at = std::max(8 * spot.samples, second_brief_at);
      if (needs_deep_burst && spot.deep_at == 0) spot.deep_at = first_deep_at;
    });
  }
  // A deep burst has seen the block with all levels settled.
  void cover_deeply(const TracedBlock& traced_block) {
    for_each_spot(traced_block,
                  [](Spot& spot) { spot.deep_at = std::max(16 * spot.samples, second_deep_at); });
  }

 private:
  static constexpr Address spot_bytes = 64;
  // These count time samples.
  static constexpr std::uint32_t first_brief_at = 3;
  static constexpr std::uint32_t second_brief_at = 32;
  static constexpr std::uint32_t first_deep_at = 12;
  static constexpr std::uint32_t second_deep_at = 1024;

  struct Spot {
    std::uint32_t samples = 0;
    std::uint32_t traced_ticks = 0;
    std::uint32_t brief_at = 0;
    std::uint32_t deep_at = 0;  // 0 for never
  };

  Spot& at(const Context& context, Address instruction) {
    return spots_[hash_of(context.id.index, instruction / spot_bytes) % spots_.size()];
  }
  void for_each_spot(const TracedBlock& traced_block, auto visit) {
    for (Address address = align_down(traced_block.code.begin, spot_bytes);
         address < traced_block.code.end; address += spot_bytes)
      visit(at(*traced_block.context, address));
  }

  std::array<Spot, 2048> spots_{};
  Spot* latest_ = nullptr;
  std::uint32_t refusals_ = 0;
};

}  // namespace eaves::engine
