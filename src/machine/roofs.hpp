// A machine's measured limits, as plain data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "isa/operation.hpp"

namespace eaves::machine {

struct Roof {
  enum class Kind : std::uint8_t { compute, memory };

  Kind kind = Kind::compute;
  // Memory: "L1", "L2", "L3" or "DRAM". Compute: "scalar add", "scalar FMA", and for each width
  // such as "256-bit add", "256-bit FMA" and, where that is higher, "256-bit FMA+add".
  // A CPU without FMA has "256-bit multiply+add" in place of the last two.
  std::string name;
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
