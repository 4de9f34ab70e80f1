// The program's x87, SSE, AVX and AVX-512 registers while the engine runs, as XSAVE lays them out.
// Other components, such as AMX tiles, stay in the processor: the engine never touches them.
#pragma once

#include <array>
#include <cstdint>

#include "x86/value_probe.hpp"

namespace eaves::engine {

// All components of the processor's extended state, as a signal frame holds them.
struct alignas(64) VectorImage {
  std::array<std::uint8_t, 12 * 1024> bytes;
  std::size_t size;
};

class alignas(64) VectorState {
 public:
  static constexpr std::uint32_t components = 0xe7;
  static constexpr std::uint32_t initial_mxcsr = 0x1f80;

  // Sets the initial state, with which a program or a signal handler starts.
  void reset();

  void to_frame(VectorImage& image) const;
  // Returns the size of a signal frame's image, given its first 512 bytes (the FXSAVE area).
  static std::size_t size_in_frame(const VectorImage& head);
  // Loads the state from a signal frame, which the program may have changed in any way.
  void from_frame(VectorImage& image);

  // Returns what the value probe would measure in this state. Probes of repeats give 0.
  [[nodiscard]] std::int64_t measure(const x86::ValueProbe& probe) const;

 private:
  std::array<std::uint8_t, 2688> bytes_{};
};

}  // namespace eaves::engine
