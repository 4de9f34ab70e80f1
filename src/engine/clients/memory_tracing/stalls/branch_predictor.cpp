#include "engine/clients/memory_tracing/stalls/branch_predictor.hpp"

#include <algorithm>
#include <utility>

namespace eaves::engine {
namespace {

constexpr std::uint64_t history_multiplier = 0x9e3779b97f4a7c15;

constexpr std::uint64_t history_power(std::uint32_t exponent) {
  std::uint64_t power = 1;
  while (exponent-- != 0) power *= history_multiplier;
  return power;
}

std::uint64_t scrambled(std::uint64_t value) {
  value *= history_multiplier;
  return (value ^ value >> 32) * history_multiplier >> 16;
}

}  // namespace

void BranchPredictor::Entry::learn(std::uint16_t actual, std::uint8_t most_confidence) {
  if (target == actual) {
    if (confidence < most_confidence) ++confidence;
  } else if (confidence != 0) {
    --confidence;
  } else {
    target = actual;
  }
}

bool BranchPredictor::mispredicts(Address branch, Address target) {
  static constexpr auto powers = [] {
    std::array<std::uint64_t, tables> all{};
    std::ranges::transform(history_lengths, all.begin(), history_power);
    return all;
  }();
  const auto actual = static_cast<std::uint16_t>(target ^ target >> 16);
  std::array<Entry*, tables> found{};
  std::array<std::uint16_t, tables> tags{};
  // The first table has no tags. `fallback` is the longest match below `longest` that is confirmed.
  std::size_t longest = 0;
  std::size_t fallback = 0;
  for (std::size_t i = 0; i < tables; ++i) {
    const std::uint64_t earlier = hashes_[static_cast<std::uint8_t>(latest_ - history_lengths[i])];
    const std::uint64_t key = scrambled(hashes_[latest_] - earlier * powers[i] + branch);
    found[i] = &tables_[i][(key >> 16) % entries];
    tags[i] = static_cast<std::uint16_t>(key) | 1;
    if (i == 0 || found[i]->tag != tags[i]) continue;
    if (found[longest]->confidence != 0) fallback = longest;
    longest = i;
  }
  const std::uint64_t hash = hashes_[latest_] * history_multiplier + scrambled(target);
  hashes_[++latest_] = hash;

  Entry& provider = *found[longest];
  const bool is_new = provider.confidence == 0;
  const bool provider_is_right = provider.target == actual;
  const bool fallback_is_right = found[fallback]->target == actual;
  const bool is_right = is_new && trust_in_new_ < 0 ? fallback_is_right : provider_is_right;
  if (provider_is_right != fallback_is_right) {
    constexpr int most_trust = 8;
    provider.is_useful = provider_is_right;
    if (is_new)
      trust_in_new_ =
          std::clamp(trust_in_new_ + (provider_is_right ? 1 : -1), -most_trust, most_trust);
  }
  constexpr std::uint8_t most_confidence = 3;
  if (is_new && fallback != longest) found[fallback]->learn(actual, most_confidence);
  provider.learn(actual, most_confidence);

  // A misprediction gets an entry with a longer history. A useful one gives way the second time.
  for (std::size_t i = longest + 1; i < tables && !is_right && !provider_is_right; ++i) {
    if (std::exchange(found[i]->is_useful, false)) continue;
    *found[i] = {.tag = tags[i], .target = actual};
    break;
  }
  return !is_right;
}

}  // namespace eaves::engine
