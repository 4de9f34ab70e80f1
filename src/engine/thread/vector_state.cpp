#include "engine/thread/vector_state.hpp"

#include <cpuid.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace eaves::engine {
namespace {

// Offsets in an XSAVE area.
constexpr std::size_t mxcsr_at = 24;
constexpr std::size_t mmx_at = 32;
constexpr std::size_t xmm_at = 160;
constexpr std::size_t kernel_note_at = 464;
constexpr std::size_t header_at = 512;
constexpr std::size_t header_end = 576;

enum Component : unsigned { ymm_high = 2, opmasks = 5, tile_config = 17, tile_data = 18 };
constexpr std::uint64_t x87_and_sse = 3;

// Linux puts this in a signal frame that holds more than the FXSAVE area (struct _fpx_sw_bytes).
struct KernelNote {
  static constexpr std::uint32_t first_magic = 0x46505853;
  static constexpr std::uint32_t last_magic = 0x46505845;

  std::uint32_t magic;
  std::uint32_t size_with_last_magic;
  std::uint64_t components;
  std::uint32_t size;
};

template <typename T>
T get(const std::uint8_t* bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes + offset, sizeof value);
  return value;
}

template <typename T>
void put(std::uint8_t* bytes, std::size_t offset, const T& value) {
  std::memcpy(bytes + offset, &value, sizeof value);
}

std::uint64_t extended_control(unsigned index) {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(index));
  return low | std::uint64_t{high} << 32;
}

struct Geometry {
  std::uint64_t enabled = extended_control(0);
  std::array<std::uint32_t, 32> offsets{};
  std::array<std::uint32_t, 32> ends{};

  Geometry() {
    for (unsigned component = ymm_high; component < ends.size(); ++component) {
      if ((enabled >> component & 1) == 0) continue;
      std::array<unsigned, 4> leaf{};
      __cpuid_count(0xd, component, leaf[0], leaf[1], leaf[2], leaf[3]);
      offsets[component] = leaf[1];
      ends[component] = leaf[1] + leaf[0];
    }
  }

  // Returns the components that a signal frame holds. Tile data is left out unless it is in use,
  // because it is large and the program must ask the kernel's permission for it.
  [[nodiscard]] std::uint64_t in_frames() const {
    constexpr std::uint64_t tiles = std::uint64_t{1} << tile_data;
    return (enabled & tiles) != 0 && (extended_control(1) & tiles) == 0 ? enabled & ~tiles
                                                                        : enabled;
  }

  [[nodiscard]] std::uint32_t size_of(std::uint64_t components) const {
    std::uint32_t size = header_end;
    for (unsigned component = 0; component < ends.size(); ++component)
      if ((components >> component & 1) != 0) size = std::max(size, ends[component]);
    return size;
  }
};

// The geometry is read on first use, under the engine's lock: cpuid is slow in a virtual machine.
const Geometry& geometry() {
  static const Geometry made;
  return made;
}

// Converts between XSAVE images by loading one and storing the other. This may overwrite all vector
// registers, because noipa makes callers assume that a call does.
[[gnu::noipa]] void convert(const void* from, std::uint64_t load, void* to, std::uint64_t store) {
  asm volatile("xrstor64 (%0)" ::"r"(from), "a"(load), "d"(load >> 32) : "memory");
  asm volatile("xsave64 (%0)" ::"r"(to), "a"(store), "d"(store >> 32) : "memory");
  asm volatile("ldmxcsr %0" ::"m"(VectorState::initial_mxcsr));
}

std::int64_t count_signs(const std::uint8_t* elements, std::size_t count, std::size_t bytes) {
  std::int64_t signs = 0;
  for (std::size_t i = 1; i <= count; ++i) signs += elements[i * bytes - 1] >> 7;
  return signs;
}

}  // namespace

void VectorState::reset() {
  put(bytes_.data(), header_at, std::uint64_t{0});
  put(bytes_.data(), mxcsr_at, initial_mxcsr);
}

void VectorState::to_frame(VectorImage& image) const {
  const std::uint64_t saved = geometry().in_frames();
  const std::uint32_t size = geometry().size_of(saved);
  std::uint8_t* bytes = image.bytes.data();
  std::memset(bytes, 0, size);
  convert(bytes_.data(), components, bytes, saved);
  // The x87 and SSE state is marked as present, or a handler's changes to it would be ignored.
  put(bytes, header_at, get<std::uint64_t>(bytes, header_at) | x87_and_sse);
  image.size = size + sizeof KernelNote::last_magic;
  put(bytes, kernel_note_at,
      KernelNote{KernelNote::first_magic, static_cast<std::uint32_t>(image.size), saved, size});
  put(bytes, size, KernelNote::last_magic);
}

std::size_t VectorState::size_in_frame(const VectorImage& head) {
  const auto note = get<KernelNote>(head.bytes.data(), kernel_note_at);
  const bool extended = note.magic == KernelNote::first_magic && note.size >= header_end &&
                        note.size <= head.bytes.size();
  return extended ? note.size : header_at;
}

void VectorState::from_frame(VectorImage& image) {
  std::uint8_t* bytes = image.bytes.data();
  std::uint64_t restored = components;
  std::uint64_t present = x87_and_sse;
  if (image.size > header_at) {
    restored |= get<KernelNote>(bytes, kernel_note_at).components & geometry().enabled;
    present = get<std::uint64_t>(bytes, header_at) & restored & geometry().enabled;
  }
  // XRSTOR faults on reserved bits.
  std::memset(bytes + header_at, 0, header_end - header_at);
  put(bytes, header_at, present);
  put(bytes, mxcsr_at, get<std::uint32_t>(bytes, mxcsr_at) & 0xffff);
  convert(bytes, restored, bytes_.data(), components);
}

std::int64_t VectorState::measure(const x86::ValueProbe& probe) const {
  VectorImage image;
  to_frame(image);
  const std::uint8_t* bytes = image.bytes.data();
  const auto component = [&](Component which) { return bytes + geometry().offsets[which]; };
  const auto row_bytes = [&](std::size_t tile) {
    return get<std::uint16_t>(component(tile_config), 16 + 2 * tile);
  };
  const auto tile_bytes = [&] {
    return std::int64_t{component(tile_config)[48 + probe.reg]} * row_bytes(probe.reg);
  };
  const std::size_t reg = probe.reg;
  using Kind = x86::ValueProbe::Kind;
  switch (probe.kind) {
    case Kind::opmask:
      return std::popcount(get<std::uint64_t>(component(opmasks), 8 * reg) << (64 - probe.lanes));
    case Kind::sign_bits: {
      const std::size_t low = std::min(16 / probe.lane_bytes, int{probe.lanes});
      return count_signs(bytes + xmm_at + 16 * reg, low, probe.lane_bytes) +
             count_signs(component(ymm_high) + 16 * reg, probe.lanes - low, probe.lane_bytes);
    }
    case Kind::mmx_sign_bits: return count_signs(bytes + mmx_at + 16 * reg, 8, 1);
    case Kind::tile_bytes: return tile_bytes();
    case Kind::tile_products: return tile_bytes() * row_bytes(probe.source);
    default: return 0;
  }
}

}  // namespace eaves::engine
