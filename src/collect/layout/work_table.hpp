// The distinct kinds of work that instructions do. There are few, so an instruction points to one.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/index.hpp"
#include "profile/profile.hpp"
#include "x86/skimmer.hpp"
#include "x86/work.hpp"

namespace eaves::collect {

struct Work : x86::Work {
  std::optional<std::uint8_t> plain_index;  // in a PlainMix, if that can stand for it
};

// The work of bytes that are no instruction.
inline constexpr Work no_work{};
// The work of each instruction of a PLT stub that was merged into its caller (capture::BasicBlock).
std::span<const Work> stub_works(std::size_t instructions);

class WorkTable {
 public:
  // The facts about an instruction that a Body needs.
  struct Facts {
    const Work* work;  // valid while the table lives
    std::uint8_t length;
    x86::FlowFacts flow_facts;
  };
  // Describes the instruction at the start of `bytes`, if that is a valid one.
  std::optional<Facts> facts_of(std::span<const std::uint8_t> bytes);

 private:
  const Work& intern(const x86::Work& work);

  std::deque<Work> works_;
  Index<Work> index_;
  std::unique_ptr<x86::Forms<Facts>> forms_ = std::make_unique<x86::Forms<Facts>>();
};

// What `executions` of an instruction, with `probe_value` between them, add to their class.
profile::Mix mix_of(const x86::Work& work, std::int64_t executions, std::int64_t probe_value);

// Adds `times` * `mix` to the entry of its class, among those from `first` on.
void add_mix(std::vector<profile::Mix>& mixes, const profile::Mix& mix, std::int64_t times = 1,
             std::size_t first = 0);

// The mix of general-purpose instructions, which are nearly all, in a form that adds quickly.
template <typename Count>
struct PlainMix {
  static constexpr std::array operations{isa::Operation::integer, isa::Operation::logic,
                                         isa::Operation::shuffle, isa::Operation::move,
                                         isa::Operation::control, isa::Operation::other};
  std::array<Count, operations.size()> instructions{};

  template <typename Other>
  void add(const PlainMix<Other>& other, Count times) {
#pragma GCC unroll 6
    for (std::size_t i = 0; i < instructions.size(); ++i)
      instructions[i] += times * other.instructions[i];
  }
};

inline bool is_vector_or_float(const profile::Mix& mix) {
  return mix.kind.precision != isa::Precision::none || mix.kind.width != isa::Width::scalar ||
         mix.masked_lanes != 0;
}

}  // namespace eaves::collect
