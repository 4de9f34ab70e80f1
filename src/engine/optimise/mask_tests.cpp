// gcc skips a masked store whose mask is empty, by `kortest` and a branch. Moving a mask to a
// general register is as dear as that test, and the same unit does both. So where the lanes are
// counted anyway, the count replaces the test: `popcnt` sets the zero flag just as `kortest` does.
#include <algorithm>

#include "engine/cache/emitter.hpp"
#include "engine/optimise/plan.hpp"

namespace eaves::engine {
namespace {

std::uint8_t lanes_tested_by(ZydisMnemonic mnemonic) {
  switch (mnemonic) {
    case ZYDIS_MNEMONIC_KORTESTB: return 8;
    case ZYDIS_MNEMONIC_KORTESTW: return 16;
    case ZYDIS_MNEMONIC_KORTESTD: return 32;
    case ZYDIS_MNEMONIC_KORTESTQ: return 64;
    default: return 0;
  }
}

// The mask that the block tests against itself, just before it branches.
x86::ValueProbe tested_mask(const Block& block) {
  if (block.steps.size() < 2 || block.steps.back().kind != Step::Kind::branch) return {};
  const Step& test = block.steps.end()[-2];
  const std::uint8_t lanes = lanes_tested_by(test.info().mnemonic);
  const auto& modrm = test.info().raw.modrm;
  if (lanes == 0 || modrm.reg != modrm.rm) return {};
  return {.kind = x86::ValueProbe::Kind::opmask, .reg = modrm.reg, .lanes = lanes};
}

// The block that runs next if the tested mask is not empty.
BlockId successor_with_lanes(const Block& block) {
  const std::optional<Condition> condition = condition_of(block.steps.back());
  if (condition == Assembler::if_not_zero) return block.edges.front().block;
  return condition == Assembler::if_zero ? block.edges.back().block : BlockId{};
}

}  // namespace

void replace_mask_tests(Plan& plan) {
  Table<int, Block> arrivals(plan.blocks.size());
  for (const Block& block : plan.blocks)
    for (const Edge& edge : block.edges)
      if (edge.block) ++arrivals[edge.block];

  for (Block& block : plan.blocks) {
    const x86::ValueProbe mask = tested_mask(block);
    const BlockId next_id = mask ? successor_with_lanes(block) : BlockId{};
    if (!next_id || arrivals[next_id] != 1) continue;
    Block& next = plan.blocks[next_id];
    const auto group = std::ranges::find(next.value_probes, mask, &ValueProbeGroup::probe);
    if (next.entry || next.borrowed != block.borrowed || group == next.value_probes.end() ||
        !next.keeps_mask(mask, 0, group->steps.front()) ||
        std::ranges::count(plan.borrowed[next.borrowed], group->counter,
                           &BorrowedRegister::counter) == 0)
      continue;
    block.counted_mask = mask;
    group->is_counted_by_test = true;
    group->popcount.reset();
  }
}

}  // namespace eaves::engine
