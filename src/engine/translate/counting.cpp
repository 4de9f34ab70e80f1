#include "engine/translate/counting.hpp"

#include <algorithm>
#include <bit>

namespace eaves::engine {

std::optional<Register> CountingEmitter::lent_for(Counter counter, std::uint16_t in_loans) const {
  const Loans& lent = fragment.loans[in_loans];
  const auto loan = std::ranges::find(lent, counter, &Loan::counter);
  return loan == lent.end() ? std::nullopt : std::optional(loan->reg);
}

void CountingEmitter::count_through(Register scratch, Counter counter) {
  const Xbyak::Reg64 value = Assembler::gpr(scratch);
  a.mov(value, a.own(counter));
  a.lea(value, a.ptr[value + 1]);
  a.mov(a.own(counter), value);
}

void CountingEmitter::count(Address instruction, Counter counter) {
  const std::optional<Register> lent = lent_for(counter, loans);
  mark_probe(instruction, !lent);
  if (lent) return a.lea(Assembler::gpr(*lent), a.ptr[Assembler::gpr(*lent) + 1]);
  a.spill(r11);  // the register that programs have least use for
  count_through(r11, counter);
  a.unspill(r11);
}

void CountingEmitter::count_at_opening(const Opening& opening, Counter counter) {
  if (opening.kind == Opening::Kind::dead_flags)
    a.inc(a.own(counter));
  else
    count_through(opening.reg, counter);
}

void CountingEmitter::add_popcount(const GaugeGroup& group) {
  const std::optional<Register> lent_scratch = lent_for(0, loans);
  const Register scratch = lent_scratch.value_or(rax);
  const Xbyak::Reg64 bits = Assembler::gpr(scratch);
  const std::uint8_t lanes = group.gauge.lanes;
  if (!lent_scratch) a.spill(scratch);
  if (const auto slot = group.popcount->slot; !slot)
    load_mask(group.gauge, bits);
  else if (lanes <= 8)
    a.movzx(bits.cvt32(), a.own_byte(field::saved_mask(*slot)));
  else if (lanes == 16)
    a.movzx(bits.cvt32(), a.own_word(field::saved_mask(*slot)));
  else if (lanes == 32)
    a.mov(bits.cvt32(), a.own_dword(field::saved_mask(*slot)));
  else
    a.mov(bits, a.own(field::saved_mask(*slot)));
  // An opmask can have bits set beyond its lanes.
  if (group.gauge.kind == x86::Gauge::Kind::opmask && lanes < 8)
    a.and_(bits.cvt32(), (1U << lanes) - 1);
  a.popcnt(bits, bits);
  if (const std::optional<Register> sum = lent_for(group.counter, loans))
    a.add(Assembler::gpr(*sum), bits);
  else
    a.add(a.own(group.counter), bits);
  if (!lent_scratch) a.unspill(scratch);
}

// `kortest` would have set the carry flag if all lanes are active.
void CountingEmitter::add_tested_mask(const Block& block, const GaugeGroup& group) {
  const Xbyak::Reg64 count = Assembler::gpr(*lent_for(0, loans));
  const Xbyak::Reg64 sum = Assembler::gpr(*lent_for(group.counter, loans));
  mark_probe(block.address(), false);
  a.bt(count.cvt32(), static_cast<std::uint8_t>(std::countr_zero(group.gauge.lanes)));
  a.lea(sum, a.ptr[sum + count]);
}

// The probes and the step are one site, so that no thread stops between them.
bool CountingEmitter::copy_with_probes(const Block& block, std::size_t index, bool counts_block,
                                       std::vector<Address>& measured_at) {
  const Step& step = block.steps[index];
  const auto is_due = [&](const GaugeGroup& group) {
    return group.popcount && group.popcount->step == index;
  };
  const bool replaces_test = block.counted_mask && index + 2 == block.steps.size();
  if (!counts_block && !replaces_test && std::ranges::none_of(block.gauges, is_due)) return false;

  const Address start = a.here();
  mark_rewritten(step, true);
  for (const GaugeGroup& group : block.gauges)
    if (is_due(group)) add_popcount(group);
  if (counts_block) count_at_opening(block.opening, block.counter);
  if (replaces_test) {
    const Xbyak::Reg64 count = Assembler::gpr(*lent_for(0, loans));
    load_mask(block.counted_mask, count);
    a.popcnt(count, count);
  } else {
    a.append(step.bytes());
  }

  for (std::size_t i = 0; i < block.gauges.size(); ++i) {
    const GaugeGroup& group = block.gauges[i];
    if (!is_due(group)) continue;
    if (measured_at[i] == 0) {
      measured_at[i] = a.here();
      continue;
    }
    for (const std::size_t masked : group.steps)
      fragment.deferred.push_back({{measured_at[i], start + 1},
                                   block.steps[masked].address(),
                                   group.gauge,
                                   group.popcount->slot});
  }
  return true;
}

void CountingEmitter::copy_masked(const Step& step, const GaugeGroup& group, Address& measured_at) {
  if (measured_at == 0 && !group.popcount) {
    copy_gauged(step, group.gauge, [&] { measure(step.address(), group); });
    measured_at = fragment.prepaid.back().code.begin;
    return;
  }
  if (measured_at == 0) {
    if (const auto slot = group.popcount->slot) {
      mark_probe(step.address());
      if (group.gauge.lanes <= 16)
        a.kmovw(a.own_word(field::saved_mask(*slot)), Xbyak::Opmask(group.gauge.reg));
      else
        a.kmovq(a.own(field::saved_mask(*slot)), Xbyak::Opmask(group.gauge.reg));
    }
    measured_at = a.here();
  }
  copy_prepaid(step, group.gauge, measured_at);
}

void CountingEmitter::measure(Address instruction, const GaugeGroup& group) {
  const std::optional<Register> sum = lent_for(group.counter, loans);
  mark_probe(instruction, !sum);
  if (sum) return add_amount(group.gauge, *sum, *lent_for(0, loans));
  add_amount_to(group.gauge, group.counter);
}

void CountingEmitter::body(const Block& block, BlockId id) {
  loans = block.loans;
  follows_jump = true;
  const bool at_opening = block.counter != 0 && block.opening.kind != Opening::Kind::none &&
                          !is_lent(block.counter, loans);
  node = at_opening || block.counted_by ? in_node(id) : out_node(id);
  if (block.counter != 0 && node == out_node(id)) count(block.address(), block.counter);

  std::vector<Address> measured_at(block.gauges.size());
  for (std::size_t i = 0; i < block.gauges.size(); ++i) {
    if (!block.gauges[i].is_counted_by_test) continue;
    add_tested_mask(block, block.gauges[i]);
    measured_at[i] = a.here();
  }
  for (std::size_t index = 0; index < block.steps.size(); ++index) {
    const Step& step = block.steps[index];
    if (step.kind != Step::Kind::plain) break;
    const bool counts_block = at_opening && index == block.opening.step;
    const auto group = std::ranges::find_if(block.gauges, [&](const GaugeGroup& candidate) {
      return std::ranges::binary_search(candidate.steps, index);
    });
    if (group != block.gauges.end())
      copy_masked(step, *group, measured_at[group - block.gauges.begin()]);
    else if (!copy_with_probes(block, index, counts_block, measured_at))
      copy(step);
    if (counts_block || (block.counted_by && index == block.counted_by->step)) node = out_node(id);
  }
}

void CountingEmitter::cross(Address instruction, Counter counter, std::uint16_t from_loans,
                            std::uint16_t to_loans) {
  loans = from_loans;
  if (counter != 0) count(instruction, counter);
  if (from_loans == to_loans) return;
  const Loans& from = fragment.loans[from_loans];
  const Loans& to = fragment.loans[to_loans];
  const bool keeps_registers = std::ranges::equal(from, to, [](const Loan& x, const Loan& y) {
    return x.reg == y.reg && x.counter == y.counter;
  });
  loans = 0;
  mark_probe(instruction, !keeps_registers);
  for (const Loan& loan : from) {
    const Xbyak::Reg64 value = Assembler::gpr(loan.reg);
    if (loan.induction) a.lea(value, a.ptr[value + Assembler::gpr(*loan.induction)]);
    if (keeps_registers) continue;
    if (loan.counter != 0) a.mov(a.own(loan.counter), value);
    a.mov(value, a.own(field::lent(loan.reg)));
  }
  for (const Loan& loan : to) {
    const Xbyak::Reg64 value = Assembler::gpr(loan.reg);
    if (!keeps_registers) {
      a.mov(a.own(field::lent(loan.reg)), value);
      if (loan.counter != 0) a.mov(value, a.own(loan.counter));
    }
    if (!loan.induction) continue;
    // A subtraction that leaves the flags alone.
    a.not_(value);
    a.lea(value, a.ptr[value + Assembler::gpr(*loan.induction)]);
    a.not_(value);
  }
}

}  // namespace eaves::engine
