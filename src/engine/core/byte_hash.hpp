// Hashes a word to a byte, in one instruction that translated code can use too.
#pragma once

#include <cstddef>
#include <cstdint>

namespace eaves::engine {

constexpr std::size_t byte_hashes = 256;

inline std::uint8_t byte_hash(std::uint64_t value) {
  std::uint64_t sum = 0;
  asm("crc32q %1, %0" : "+r"(sum) : "r"(value));
  return static_cast<std::uint8_t>(sum);
}

}  // namespace eaves::engine
