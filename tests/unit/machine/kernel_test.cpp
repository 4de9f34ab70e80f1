#include "machine/kernel.hpp"

#include <gtest/gtest.h>

#include <array>

#include "x86/work.hpp"

namespace eaves::machine {
namespace {

constexpr std::array all_isas{Isa{}, Isa{.avx = true}, Isa{.avx = true, .fma = true},
                              Isa{.avx = true, .fma = true, .avx512 = true}};

std::vector<x86::Instruction> instructions_of(const Kernel& kernel) {
  std::vector<x86::Instruction> all;
  for (auto code = kernel.loop(); !code.empty(); code = code.subspan(all.back().info.length)) {
    all.push_back(x86::decode(code, 0).value());
  }
  return all;
}

// Decoding needs no CPU that can run the code, so these cover AVX-512 everywhere.
TEST(Kernel, ArithmeticDeclaresWhatItsInstructionsDo) {
  for (const Isa isa : all_isas) {
    for (const Arithmetic& arithmetic : arithmetic_for(isa)) {
      SCOPED_TRACE(arithmetic.limit().name());
      const Kernel kernel(arithmetic, isa);
      std::uint64_t flop = 0;
      for (const x86::Instruction& instruction : instructions_of(kernel)) {
        const x86::Work work = x86::work_of(instruction);
        EXPECT_EQ(work.bytes_read.of(1, 0) + work.bytes_written.of(1, 0), 0);
        if (!is_flop(work.kind.operation, isa::FlopRule::standard)) continue;
        EXPECT_EQ(work.kind.precision, arithmetic.precision);
        EXPECT_EQ(work.kind.width, arithmetic.width);
        flop += work.operations.of(1, 0);
      }
      EXPECT_GT(flop, 0);
      EXPECT_EQ(kernel.flop_per_pass(), flop);
    }
  }
}

TEST(Kernel, TrafficDeclaresWhatItsInstructionsMove) {
  constexpr std::size_t size = 20000;
  for (const Isa isa : all_isas) {
    for (const Sweep& sweep : sweeps_for(isa)) {
      const Kernel kernel(sweep, isa);
      std::uint64_t bytes = 0;
      for (const x86::Instruction& instruction : instructions_of(kernel)) {
        const x86::Work work = x86::work_of(instruction);
        bytes += work.bytes_read.of(1, 0) + work.bytes_written.of(1, 0);
      }
      EXPECT_GT(bytes, 0);
      EXPECT_EQ(kernel.bytes_per_pass(size), bytes * kernel.iterations_per_pass(size));
    }
  }
}

TEST(Kernel, UsesNothingThatItsInstructionSetLacks) {
  for (const Isa isa : all_isas) {
    std::vector<Kernel> kernels;
    for (const Arithmetic& arithmetic : arithmetic_for(isa)) kernels.emplace_back(arithmetic, isa);
    for (const Sweep& sweep : sweeps_for(isa)) kernels.emplace_back(sweep, isa);
    for (const Kernel& kernel : kernels) {
      for (const x86::Instruction& instruction : instructions_of(kernel)) {
        const ZydisISAExt extension = instruction.info.meta.isa_ext;
        EXPECT_TRUE(extension == ZYDIS_ISA_EXT_BASE || extension == ZYDIS_ISA_EXT_SSE ||
                    extension == ZYDIS_ISA_EXT_SSE2 ||
                    (isa.avx && extension == ZYDIS_ISA_EXT_AVX) ||
                    (isa.fma && extension == ZYDIS_ISA_EXT_FMA) ||
                    (isa.avx512 && instruction.info.meta.isa_set == ZYDIS_ISA_SET_AVX512F_512))
            << instruction.text();
      }
    }
  }
}

TEST(Kernel, TrafficStoresToItsLastPartsAndNowhereElse) {
  for (const Isa isa : {Isa{}, Isa::host()}) {
    for (const Sweep& sweep : sweeps_for(isa)) {
      constexpr std::size_t part = 2048;
      constexpr std::size_t margin = 1024;
      constexpr std::byte untouched{0xaa};
      alignas(Kernel::data_alignment) std::array<std::byte, 4 * part + 2 * margin> memory;
      memory.fill(untouched);
      // The odd bytes at the end are too few for an iteration.
      Kernel(sweep, isa).run(std::span(memory).subspan(margin, sweep.parts * part + 100), 2);

      const std::size_t end = margin + sweep.parts * part;
      std::size_t wrong = 0;
      for (std::size_t i = 0; i < memory.size(); ++i) {
        wrong += (memory[i] != untouched) != (i >= end - sweep.stored * part && i < end);
      }
      EXPECT_EQ(wrong, 0);
    }
  }
}

}  // namespace
}  // namespace eaves::machine
