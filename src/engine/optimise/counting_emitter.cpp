#include "engine/optimise/counting_emitter.hpp"

#include <algorithm>
#include <bit>

namespace eaves::engine {

std::optional<Register> CountingEmitter::register_for(Counter counter, std::uint16_t in_set) const {
  const BorrowedSet& set = fragment.borrowed[in_set];
  const auto borrowing = std::ranges::find(set, counter, &BorrowedRegister::counter);
  return borrowing == set.end() ? std::nullopt : std::optional(borrowing->reg);
}

void CountingEmitter::count_through(Register scratch, Counter counter) {
  const Xbyak::Reg64 value = Assembler::gpr(scratch);
  a.mov(value, a.own(counter));
  a.lea(value, a.ptr[value + 1]);
  a.mov(a.own(counter), value);
}

void CountingEmitter::count(Address instruction, Counter counter) {
  const std::optional<Register> reg = register_for(counter, borrowed);
  mark_probe(instruction, !reg);
  if (reg) return a.lea(Assembler::gpr(*reg), a.ptr[Assembler::gpr(*reg) + 1]);
  a.spill(r11);  // programs use this register least
  count_through(r11, counter);
  a.unspill(r11);
}

void CountingEmitter::count_at_insertion(const InsertionPoint& insertion, Counter counter) {
  if (insertion.kind == InsertionPoint::Kind::dead_flags)
    a.inc(a.own(counter));
  else
    count_through(insertion.reg, counter);
}

void CountingEmitter::add_popcount(const ValueProbeGroup& group) {
  const std::optional<Register> borrowed_scratch = register_for(0, borrowed);
  const Register scratch = borrowed_scratch.value_or(rax);
  const Xbyak::Reg64 bits = Assembler::gpr(scratch);
  const std::uint8_t lanes = group.probe.lanes;
  if (!borrowed_scratch) a.spill(scratch);
  if (const auto slot = group.popcount->slot; !slot)
    load_mask(group.probe, bits);
  else if (lanes <= 8)
    a.movzx(bits.cvt32(), a.own_byte(field::saved_mask(*slot)));
  else if (lanes == 16)
    a.movzx(bits.cvt32(), a.own_word(field::saved_mask(*slot)));
  else if (lanes == 32)
    a.mov(bits.cvt32(), a.own_dword(field::saved_mask(*slot)));
  else
    a.mov(bits, a.own(field::saved_mask(*slot)));
  // An opmask can have bits set beyond its lanes.
  if (group.probe.kind == x86::ValueProbe::Kind::opmask && lanes < 8)
    a.and_(bits.cvt32(), (1U << lanes) - 1);
  a.popcnt(bits, bits);
  if (const std::optional<Register> sum = register_for(group.counter, borrowed))
    a.add(Assembler::gpr(*sum), bits);
  else
    a.add(a.own(group.counter), bits);
  if (!borrowed_scratch) a.unspill(scratch);
}

// Adds the count that replaced a `kortest` (mask_tests.cpp). The `bt` sets the carry flag if all
// lanes are active, as `kortest` would have.
void CountingEmitter::add_tested_mask(const Block& block, const ValueProbeGroup& group) {
  const Xbyak::Reg64 count = Assembler::gpr(*register_for(0, borrowed));
  const Xbyak::Reg64 sum = Assembler::gpr(*register_for(group.counter, borrowed));
  mark_probe(block.address(), false);
  a.bt(count.cvt32(), static_cast<std::uint8_t>(std::countr_zero(group.probe.lanes)));
  a.lea(sum, a.ptr[sum + count]);
}

// The probes and the step are one site, so that no thread stops between them.
bool CountingEmitter::copy_with_probes(const Block& block, BlockId id, std::size_t index,
                                       bool counts_block, std::vector<Address>& measured_at) {
  const Step& step = block.steps[index];
  const auto is_due = [&](const ValueProbeGroup& group) {
    return group.popcount && group.popcount->step == index;
  };
  const bool replaces_test = block.counted_mask && index + 2 == block.steps.size();
  const bool uses_fuel = block.uses_fuel_at_insertion() && index == block.insertion.step;
  if (!counts_block && !replaces_test && !uses_fuel &&
      std::ranges::none_of(block.value_probes, is_due))
    return false;

  const Address start = a.here();
  mark_rewritten(step.address(), true);
  for (const ValueProbeGroup& group : block.value_probes)
    if (is_due(group)) add_popcount(group);
  if (counts_block) count_at_insertion(block.insertion, block.counter);
  if (uses_fuel) {
    a.dec(a.own(field::fuel));
    fuel_tests.push_back({a.branch_later(Assembler::if_zero), id});
  }
  if (replaces_test) {
    const Xbyak::Reg64 count = Assembler::gpr(*register_for(0, borrowed));
    load_mask(block.counted_mask, count);
    a.popcnt(count, count);
  } else {
    a.append(step.bytes());
  }

  for (std::size_t i = 0; i < block.value_probes.size(); ++i) {
    const ValueProbeGroup& group = block.value_probes[i];
    if (!is_due(group)) continue;
    if (measured_at[i] == 0) {
      measured_at[i] = a.here();
      continue;
    }
    for (const std::size_t masked : group.steps)
      fragment.deferred.push_back({{measured_at[i], start + 1},
                                   block.steps[masked].address(),
                                   group.probe,
                                   group.popcount->slot});
  }
  return true;
}

void CountingEmitter::copy_masked(const Step& step, const ValueProbeGroup& group,
                                  Address& measured_at) {
  if (measured_at == 0 && !group.popcount) {
    copy_probed(step, group.probe, [&] { measure(step.address(), group); });
    measured_at = fragment.early_probes.back().code.begin;
    return;
  }
  if (measured_at == 0) {
    if (const auto slot = group.popcount->slot) {
      mark_probe(step.address());
      if (group.probe.lanes <= 16)
        a.kmovw(a.own_word(field::saved_mask(*slot)), Xbyak::Opmask(group.probe.reg));
      else
        a.kmovq(a.own(field::saved_mask(*slot)), Xbyak::Opmask(group.probe.reg));
    }
    measured_at = a.here();
  }
  copy_after_probe(step, group.probe, measured_at);
}

void CountingEmitter::measure(Address instruction, const ValueProbeGroup& group) {
  const std::optional<Register> sum = register_for(group.counter, borrowed);
  mark_probe(instruction, !sum);
  if (sum) return add_probe_value(group.probe, *sum, *register_for(0, borrowed));
  add_probe_value_to(group.probe, group.counter);
}

void CountingEmitter::body(const Block& block, BlockId id) {
  borrowed = block.borrowed;
  follows_jump = true;
  const bool at_insertion = block.counter != 0 &&
                            block.insertion.kind != InsertionPoint::Kind::none &&
                            !is_in_register(block.counter, borrowed);
  node = at_insertion || block.counted_by ? in_node(id) : out_node(id);
  if (block.counter != 0 && node == out_node(id)) count(block.address(), block.counter);

  std::vector<Address> measured_at(block.value_probes.size());
  for (std::size_t i = 0; i < block.value_probes.size(); ++i) {
    if (!block.value_probes[i].is_counted_by_test) continue;
    add_tested_mask(block, block.value_probes[i]);
    measured_at[i] = a.here();
  }
  for (std::size_t index = 0; index < block.steps.size(); ++index) {
    const Step& step = block.steps[index];
    if (step.kind != Step::Kind::plain) break;
    const bool counts_block = at_insertion && index == block.insertion.step;
    const auto group =
        std::ranges::find_if(block.value_probes, [&](const ValueProbeGroup& candidate) {
          return std::ranges::binary_search(candidate.steps, index);
        });
    if (group != block.value_probes.end())
      copy_masked(step, *group, measured_at[group - block.value_probes.begin()]);
    else if (!copy_with_probes(block, id, index, counts_block, measured_at))
      copy(step);
    if (counts_block || (block.counted_by && index == block.counted_by->step)) node = out_node(id);
  }
}

void CountingEmitter::cross_edge(Address instruction, Counter counter, std::uint16_t from_set,
                                 std::uint16_t to_set) {
  borrowed = from_set;
  if (counter != 0) count(instruction, counter);
  if (from_set == to_set) return;
  const BorrowedSet& from = fragment.borrowed[from_set];
  const BorrowedSet& to = fragment.borrowed[to_set];
  const bool keeps_registers =
      std::ranges::equal(from, to, [](const BorrowedRegister& x, const BorrowedRegister& y) {
        return x.reg == y.reg && x.counter == y.counter;
      });
  borrowed = 0;
  mark_probe(instruction, !keeps_registers);
  for (const BorrowedRegister& borrowing : from) {
    const Xbyak::Reg64 value = Assembler::gpr(borrowing.reg);
    if (borrowing.induction) a.lea(value, a.ptr[value + Assembler::gpr(*borrowing.induction)]);
    if (keeps_registers) continue;
    if (borrowing.counter != 0) a.mov(a.own(borrowing.counter), value);
    a.mov(value, a.own(field::borrowed_values(borrowing.reg)));
  }
  for (const BorrowedRegister& borrowing : to) {
    const Xbyak::Reg64 value = Assembler::gpr(borrowing.reg);
    if (!keeps_registers) {
      a.mov(a.own(field::borrowed_values(borrowing.reg)), value);
      if (borrowing.counter != 0) a.mov(value, a.own(borrowing.counter));
    }
    if (!borrowing.induction) continue;
    // This subtracts the induction register without changing the flags.
    a.not_(value);
    a.lea(value, a.ptr[value + Assembler::gpr(*borrowing.induction)]);
    a.not_(value);
  }
}

}  // namespace eaves::engine
