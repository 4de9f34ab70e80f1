#include "analysis/arithmetic.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace eaves::analysis {
namespace {

using isa::Operation;
using isa::Precision;
using isa::Width;

// Gives 0 for all but elementwise arithmetic in single or double precision.
int lanes_of(const isa::Instruction& instruction) {
  const auto [operation, precision, width] = instruction.kind;
  if (!is_flop(operation, isa::FlopRule::standard) || operation == Operation::dot ||
      (precision != Precision::single && precision != Precision::dual))
    return 0;
  if (width == Width::scalar) return 1;
  const int bits = width == Width::v512 ? 512 : width == Width::v256 ? 256 : 128;
  return bits / (precision == Precision::single ? 32 : 64);
}

}  // namespace

Arithmetic main_arithmetic_of(std::span<const profile::Mix> mixes, isa::FlopRule rule) {
  std::map<Width, Arithmetic> by_width;
  Arithmetic most;
  for (const profile::Mix& mix : mixes) {
    if (!is_flop(mix.kind.operation, rule) || mix.kind.precision == Precision::extended) continue;
    Arithmetic& sum = by_width[mix.kind.width];
    sum = {mix.kind.width, sum.flop + mix.operations, sum.instructions + mix.instructions};
    if (sum.instructions > most.instructions) most = sum;
  }
  return most;
}

std::int64_t fusable_pairs(std::span<const profile::Mix> mixes) {
  std::int64_t pairs = 0;
  for (const profile::Mix& mix : mixes) {
    const auto [operation, precision, width] = mix.kind;
    if (operation != Operation::multiply || precision == Precision::extended) continue;
    const auto adds =
        std::ranges::find(mixes, isa::Class{Operation::add, precision, width}, &profile::Mix::kind);
    if (adds != mixes.end()) pairs += std::min(mix.instructions, adds->instructions);
  }
  return pairs;
}

Remainder remainder_of(const Listing& loop, std::span<const Listing* const> versions,
                       const Listing* around) {
  std::set<profile::Location> lines;
  for (const HotInstruction& each : loop) {
    if (lanes_of(each) != 0) lines.insert(each.location);
  }
  Remainder remainder;
  std::map<int, std::int64_t> operations_by_lanes;
  const auto add = [&](const Listing& listing, bool is_version) {
    int widest = 0;
    for (const HotInstruction& each : listing) widest = std::max(widest, lanes_of(each));
    for (const HotInstruction& each : listing) {
      const int lanes = lanes_of(each);
      if (lanes == 0 || !(is_version || lines.contains(each.location))) continue;
      operations_by_lanes[is_version ? widest : lanes] += lanes * each.executions;
      remainder.instructions += each.executions;
    }
  };
  for (const Listing* version : versions) add(*version, true);
  if (around != nullptr) add(*around, false);
  for (const auto& [lanes, operations] : operations_by_lanes) {
    remainder.lanes = lanes;
    remainder.left_over = remainder.operations;
    remainder.operations += operations;
  }
  return remainder;
}

}  // namespace eaves::analysis
