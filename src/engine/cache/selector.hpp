// Emits a switch on the value in rcx that leaves the flags alone.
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
  // Emits the code for a case. That finds rcx overwritten, and must not fall through.
  using Arm = std::function<void(std::size_t index)>;

  // `filler` emits something at the first place, a short jump away, that control does not fall
  // into. A short arm takes at most 64 bytes.
  explicit Selector(Assembler& a, bool has_short_arms = false, std::function<void()> filler = {})
      : a_(a), has_short_arms_(has_short_arms), filler_(std::move(filler)) {}

  // `cases` come likeliest first. Falls through, with rcx intact, if none matches. More than
  // `longest_chain` cases are told apart by a table, once those that dominate have been tested for.
  void select(std::span<const Case> cases, std::size_t longest_chain, const Arm& arm);

 private:
  void test(std::uint64_t value, std::size_t index, const Arm& arm);
  void look_up(std::span<const Case> cases, std::size_t first, const Arm& arm);
  void fill_gap();

  Assembler& a_;
  bool has_short_arms_;
  std::function<void()> filler_;
};

}  // namespace eaves::engine
