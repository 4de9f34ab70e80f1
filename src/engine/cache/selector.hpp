// Emits a multi-way branch on the value in rcx, without changing the flags. Optimised code uses it
// to compare the target of an indirect jump, call or return with those seen so far.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include "engine/cache/assembler.hpp"

namespace eaves::engine {

class Selector {
 public:
  struct Case {
    std::uint64_t value;
    std::int64_t weight;
  };
  // An arm emits the code for one case. That code finds rcx overwritten, and must not fall through.
  using Arm = std::function<void(std::size_t index)>;

  // `filler` is called once, to emit code at the first place that control does not fall into, which
  // is within a short jump of the start. A short arm takes at most 64 bytes.
  explicit Selector(Assembler& a, bool has_short_arms = false, std::function<void()> filler = {})
      : a_(a), has_short_arms_(has_short_arms), filler_(std::move(filler)) {}

  // `cases` are sorted with the likeliest first. Cases that dominate are tested one by one, and if
  // more than `longest_chain` remain, those go through a hash table. If no case matches, the code
  // falls through with rcx intact.
  void select(std::span<const Case> cases, std::size_t longest_chain, const Arm& arm);

  // Emits a short jump that is taken unless rcx holds `value`. The code overwrites rcx.
  PatchSite jump_unless(std::uint64_t value);

 private:
  void test(std::uint64_t value, std::size_t index, const Arm& arm);
  void look_up(std::span<const Case> cases, std::size_t first, const Arm& arm);
  void fill_gap();

  Assembler& a_;
  bool has_short_arms_;
  std::function<void()> filler_;
};

}  // namespace eaves::engine
