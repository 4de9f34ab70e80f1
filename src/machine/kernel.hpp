// The loops that roofs are measured with, generated for one instruction set.
//
// A kernel declares the FLOPs and bytes of a pass by the rules that programs are counted by
// (x86/work.hpp), so a dot and its roof are in the same units.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "isa/operation.hpp"
#include "machine/roofs.hpp"

namespace eaves::machine {

// What the CPU has beyond SSE2, and the operating system has enabled.
struct Isa {
  bool avx = false;
  bool fma = false;
  bool avx512 = false;

  static Isa host();
};

// Arithmetic on registers, in the given proportions.
struct Arithmetic {
  isa::Width width = isa::Width::scalar;
  isa::Precision precision = isa::Precision::dual;
  std::uint32_t fmas = 0;
  std::uint32_t multiplies = 0;
  std::uint32_t adds = 0;

  [[nodiscard]] Limit limit() const;  // of the roof that it competes for
};

// A walk through equal parts of a buffer in step, which loads from the first `loaded` parts and
// stores to the last `stored`. No byte is loaded twice in a pass, nor stored twice.
struct Sweep {
  isa::Width width = isa::Width::v128;
  std::uint32_t parts = 1;
  std::uint32_t loaded = 1;
  std::uint32_t stored = 0;
  bool streaming = false;  // the stores bypass the caches
};

// All kernels worth trying on `isa`, from narrow vectors to wide ones.
std::vector<Arithmetic> arithmetic_for(Isa isa);
std::vector<Sweep> sweeps_for(Isa isa);

class Kernel {
 public:
  static constexpr std::size_t data_alignment = 64;
  static constexpr std::size_t least_data_bytes = 4096;

  Kernel(const Arithmetic& arithmetic, Isa isa);
  Kernel(const Sweep& sweep, Isa isa);
  Kernel(Kernel&& other) noexcept;
  ~Kernel();

  // `passes` is not 0. Arithmetic ignores `data`; a sweep needs it as aligned and long as above.
  void run(std::span<std::byte> data, std::uint64_t passes) const;

  [[nodiscard]] std::uint64_t flop_per_pass() const { return flop_per_pass_; }
  [[nodiscard]] std::uint64_t bytes_per_pass(std::size_t data_bytes) const;

  // The machine code of the innermost loop, and how often a pass runs it.
  [[nodiscard]] std::span<const std::uint8_t> loop() const;
  [[nodiscard]] std::uint64_t iterations_per_pass(std::size_t data_bytes) const;

 private:
  class Generator;

  [[nodiscard]] std::uint64_t part_bytes(std::size_t data_bytes) const;

  std::unique_ptr<Generator> code_;
  std::uint64_t flop_per_pass_ = 0;
  Sweep sweep_{.parts = 0, .loaded = 0};
};

}  // namespace eaves::machine
