// Runs the roof kernels for test_roofs.py, which counts them with the engine.
//
// `roof_kernels INDEX PASSES` runs one. Without arguments, it prints the declared FLOPs and bytes
// of one pass of each, a line for each index.
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "machine/kernel.hpp"

int main(int argc, char** argv) {
  using namespace eaves::machine;
  alignas(Kernel::data_alignment) static std::array<std::byte, 16384> data;
  const Isa isa = Isa::host();
  const std::vector<Arithmetic> arithmetic = arithmetic_for(isa);
  const std::vector<Sweep> sweep = sweeps_for(isa);
  const auto kernel_at = [&](std::size_t i) {
    return i < arithmetic.size() ? Kernel(arithmetic[i], isa)
                                 : Kernel(sweep.at(i - arithmetic.size()), isa);
  };

  if (argc == 3) {
    kernel_at(std::atoi(argv[1])).run(data, std::atoi(argv[2]));
    return 0;
  }
  for (std::size_t i = 0; i < arithmetic.size() + sweep.size(); ++i) {
    const Kernel kernel = kernel_at(i);
    std::printf("%" PRIu64 " %" PRIu64 "\n", kernel.flop_per_pass(),
                kernel.bytes_per_pass(data.size()));
  }
}
