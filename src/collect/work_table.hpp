// The distinct kinds of work that instructions do. There are few, so an instruction keeps an id.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "base/id.hpp"
#include "profile/profile.hpp"
#include "x86/work.hpp"

namespace eaves::collect {

using WorkId = Id<x86::Work>;

class WorkTable {
 public:
  // Of bytes that are no instruction.
  static constexpr WorkId nothing{0};

  WorkTable() { intern({}); }

  // `bytes` are the instruction's.
  WorkId of(const x86::Instruction& instruction, std::span<const std::uint8_t> bytes);

  const x86::Work& operator[](WorkId id) const { return works_[id]; }

 private:
  // Most instructions recur, and a look-up is far cheaper than decoding their operands.
  struct Recent {
    std::array<std::uint64_t, 2> bytes{};
    WorkId work;
  };
  static constexpr unsigned recent_bits = 13;

  WorkId intern(const x86::Work& work);

  Table<x86::Work> works_;
  std::map<std::array<std::uint32_t, 13>, WorkId> ids_;
  std::vector<Recent> recent_ = std::vector<Recent>(1U << recent_bits);
};

// What `executions` of an instruction, with `amount` between them, add to their class.
profile::Mix mix_of(const x86::Work& work, std::int64_t executions, std::int64_t amount);

// Adds `times` * `mix` to the entry of its class, among those from `first` on.
void add_mix(std::vector<profile::Mix>& mixes, const profile::Mix& mix, std::int64_t times = 1,
             std::size_t first = 0);

// Whether a node in which this runs lists its whole mix.
inline bool is_vector_or_float(const profile::Mix& mix) {
  return mix.kind.precision != x86::Precision::none || mix.kind.width != x86::Width::scalar ||
         mix.masked_lanes != 0;
}

}  // namespace eaves::collect
