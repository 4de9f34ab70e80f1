// A machine's measured limits, as plain data.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "isa/operation.hpp"

namespace eaves::machine {

// What a roof measures: a level of memory, or a mix of arithmetic. `fma_add` has a roof only where
// it beats `fma`, and a CPU without FMA has `multiply_add` in place of those two.
enum class Resource : std::uint8_t { l1, l2, l3, dram, add, fma, fma_add, multiply_add };
inline constexpr std::array<std::string_view, 8> resource_names{
    "L1", "L2", "L3", "DRAM", "add", "FMA", "FMA+add", "multiply+add"};

struct Limit {
  Resource resource = Resource::l1;
  isa::Width width = isa::Width::scalar;  // of arithmetic

  // Such as "DRAM", "scalar add" or "256-bit FMA". A limit is shown and stored by this name.
  [[nodiscard]] std::string name() const;
  bool operator==(const Limit&) const = default;
};
std::optional<Limit> limit_named(std::string_view name);

struct Roof {
  enum class Kind : std::uint8_t { compute, memory };

  Kind kind = Kind::compute;
  Limit limit;
  isa::Precision precision = isa::Precision::none;
  std::uint32_t threads = 1;
  double value = 0;     // GFLOP/s or GB/s, of all threads together
  double spread = 0;    // of the repeats, as a fraction of the value
  bool scaled = false;  // derived from other thread counts, not measured
};

struct Machine {
  std::string cpu;          // the model's name
  std::string kind;         // equal for machines that can share roofs
  std::uint32_t cores = 0;  // usable under the affinity mask; for a rank, by its whole job
};

// Whether two roofs are the same one, at whatever thread counts.
bool same_limit(const Roof& a, const Roof& b);

// Whether the machine was busy while these were measured, so that they may be too low.
bool are_provisional(const std::vector<Roof>& measured);

// The most threads that were measured; 0 without roofs.
std::uint32_t most_threads(const std::vector<Roof>& measured);

// The roofs for `threads` threads: those measured, or else scaled from the measured ones. Threads
// beyond the most that were measured have no core of their own, and raise no roof.
std::vector<Roof> roofs_for(const std::vector<Roof>& measured, std::uint32_t threads);

}  // namespace eaves::machine
