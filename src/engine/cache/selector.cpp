#include "engine/cache/selector.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "engine/core/byte_hash.hpp"

namespace eaves::engine {
namespace {

// Unlike jrcxz, `loop` lets a match fall through. But Intel's processors take five cycles over it.
bool has_fast_loop() { return __builtin_cpu_is("amd"); }

// The two amounts that a comparison with `value` subtracts, before and after it swaps the bytes.
std::pair<std::int64_t, std::int64_t> parts_of(std::uint64_t value) {
  const std::int64_t lower = static_cast<std::int32_t>(value);
  return {lower, static_cast<std::int64_t>(__builtin_bswap64(value - lower))};
}

}  // namespace

void Selector::fill_gap() {
  if (const auto filler = std::exchange(filler_, {})) filler();
}

// Compares without flags: the code subtracts the value's lower half from rcx, swaps the bytes, and
// subtracts what should be left. Only the value itself gives zero, and a mismatch undoes each step.
void Selector::test(std::uint64_t value, std::size_t index, const Arm& arm) {
  const auto [lower, upper] = parts_of(value);
  a_.add_to_rcx(-lower);
  if (upper != 0) a_.bswap(a_.rcx);
  PatchSite unequal;
  if (has_short_arms_ && has_fast_loop()) {
    a_.add_to_rcx(1 - upper);
    unequal = a_.loop_later();
  } else {
    a_.add_to_rcx(-upper);
    const PatchSite equal = a_.jrcxz_later();
    unequal = a_.jump_later();
    fill_gap();
    a_.land(equal);
  }
  arm(index);
  fill_gap();
  a_.land(unequal);
  a_.add_to_rcx(upper);
  if (upper != 0) a_.bswap(a_.rcx);
  a_.add_to_rcx(lower);
}

PatchSite Selector::jump_unless(std::uint64_t value) {
  const auto [lower, upper] = parts_of(value);
  a_.add_to_rcx(upper != 0 ? -lower : 0);
  if (upper != 0) a_.bswap(a_.rcx);
  a_.add_to_rcx((has_fast_loop() ? 1 : 0) - (upper != 0 ? upper : lower));
  if (has_fast_loop()) return a_.loop_later();
  const PatchSite equal = a_.jrcxz_later();
  const PatchSite unequal = a_.short_jump_later();
  a_.land(equal);
  return unequal;
}

// The table costs one indirect jump, which the processor predicts as well as the program's own.
void Selector::look_up(std::span<const Case> cases, std::size_t first, const Arm& arm) {
  Assembler& a = a_;
  a.spill(rax);
  a.spill(rdx);
  a.mov(a.eax, 0);
  a.crc32(a.rax, a.rcx);
  a.movzx(a.eax, a.al);
  a.lea(a.rdx, a.ptr[a.rip]);
  const PatchSite table_use{a.here()};
  a.jmp(a.qword[a.rdx + a.rax * sizeof(Address)]);
  fill_gap();
  a.pad_to(sizeof(Address));
  a.land(table_use);
  const std::span table(pointer_to<Address>(a.here()), byte_hashes);
  a.setSize(a.getSize() + table.size_bytes());

  std::array<std::vector<std::size_t>, byte_hashes> members;
  for (std::size_t index = first; index < cases.size(); ++index)
    members[byte_hash(cases[index].value)].push_back(index);
  const auto open_bucket = [&] {
    const Address start = a.here();
    a.unspill(rax);
    a.unspill(rdx);
    return start;
  };
  std::vector<PatchSite> misses;
  for (std::size_t bucket = 0; bucket < byte_hashes; ++bucket) {
    if (members[bucket].empty()) continue;
    table[bucket] = open_bucket();
    for (const std::size_t index : members[bucket]) test(cases[index].value, index, arm);
    misses.push_back(a.jump_later());
  }
  const Address empty = open_bucket();
  for (std::size_t bucket = 0; bucket < byte_hashes; ++bucket)
    if (members[bucket].empty()) table[bucket] = empty;
  for (const PatchSite miss : misses) a.land(miss);
}

void Selector::select(std::span<const Case> cases, std::size_t longest_chain, const Arm& arm) {
  std::int64_t left = std::transform_reduce(cases.begin(), cases.end(), std::int64_t{0},
                                            std::plus{}, [](const Case& c) { return c.weight; });
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const bool dominates = cases[index].weight * 10 > left * 9;
    if (cases.size() - index > longest_chain && !dominates) return look_up(cases, index, arm);
    test(cases[index].value, index, arm);
    left -= cases[index].weight;
  }
}

}  // namespace eaves::engine
