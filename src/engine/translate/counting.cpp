#include "engine/translate/counting.hpp"

#include <algorithm>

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

// One site, so that no thread stops between the two.
void CountingEmitter::count_at_opening(const Step& step, const Opening& opening, Counter counter) {
  mark_rewritten(step, true);
  if (opening.kind == Opening::Kind::dead_flags)
    a.inc(a.own(counter));
  else
    count_through(opening.reg, counter);
  a.append(step.bytes());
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
  for (std::size_t index = 0; index < block.steps.size(); ++index) {
    const Step& step = block.steps[index];
    if (step.kind != Step::Kind::plain) break;
    if (at_opening && index == block.opening.step) {
      count_at_opening(step, block.opening, block.counter);
      node = out_node(id);
      continue;
    }
    const auto group = std::ranges::find_if(block.gauges, [&](const GaugeGroup& candidate) {
      return std::ranges::binary_search(candidate.steps, index);
    });
    if (group == block.gauges.end()) {
      copy(step);
      if (block.counted_by && index == block.counted_by->step) node = out_node(id);
      continue;
    }
    Address& measured = measured_at[group - block.gauges.begin()];
    if (measured != 0) {
      copy_prepaid(step, group->gauge, measured);
      continue;
    }
    copy_gauged(step, group->gauge, [&] { measure(step.address(), *group); });
    measured = fragment.prepaid.back().code.begin;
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
