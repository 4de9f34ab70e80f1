#include "collect/access/loop_operands.hpp"

#include <algorithm>
#include <tuple>

namespace eaves::collect {

void LoopOperands::add(capture::ContextId context, const Body& body, const Step& step,
                       std::uint32_t number, const memory::Strides& strides) {
  constexpr std::int64_t fewest_executions = 16;
  if (strides.executions() < fewest_executions) return;
  const memory::Strides::Summary summary = strides.summary();
  const bool is_regular = 2 * summary.common.front().count > summary.steps();
  const Region region{&body, body.blocks[body.block_holding(step.address)].loop};
  Candidate& candidate = of_thread_[{region, context}];
  candidate.executions += strides.executions();
  candidate.operands.push_back({body.module, step.address, number, is_regular,
                                is_regular ? summary.common.front().bytes : 0,
                                strides.anchor() != 0 ? strides.anchor() : strides.last()});
}

void LoopOperands::end_thread() {
  for (auto& [key, candidate] : std::exchange(of_thread_, {})) {
    Candidate& best = best_[key.first];
    if (candidate.executions > best.executions) best = std::move(candidate);
  }
}

void LoopOperands::finish(profile::Profile& profile) const {
  const auto place = [](const auto& row) { return std::pair(row.module, row.offset); };
  for (const auto& [region, best] : best_) {
    for (const profile::MemoryOperand& operand : best.operands) {
      if (std::ranges::binary_search(profile.disassembly, place(operand), {}, place))
        profile.operands.push_back(operand);
    }
  }
  std::ranges::sort(profile.operands, {}, [](const profile::MemoryOperand& operand) {
    return std::tuple(operand.module, operand.offset, operand.number);
  });
}

}  // namespace eaves::collect
