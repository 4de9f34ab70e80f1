// The program's x87, SSE, AVX and AVX-512 registers while the engine runs, as XSAVE lays them out.
// Other components, such as AMX tiles, stay in the processor: the engine never touches them.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "x86/value_probe.hpp"

namespace eaves::engine {

// All of the state, as a signal frame holds it.
struct alignas(64) VectorImage {
  std::array<std::uint8_t, 12 * 1024> bytes;
  std::size_t size;
};

class alignas(64) VectorState {
 public:
  static constexpr std::uint32_t components = 0xe7;
  static constexpr std::uint32_t initial_mxcsr = 0x1f80;

  // As at the start of a program or a signal handler.
  void reset();

  void to_frame(VectorImage& image) const;
  // How many bytes belong to the image that starts with `head`, the 512 bytes of FXSAVE.
  static std::size_t size_in_frame(const VectorImage& head);
  // The program may have changed the image in any way.
  void from_frame(VectorImage& image);

  // What the value probe would measure now. Not for repeats.
  [[nodiscard]] std::int64_t measure(const x86::ValueProbe& probe) const;

 private:
  std::array<std::uint8_t, 2688> bytes_{};
};

}  // namespace eaves::engine
