// Remembers facts about instructions by their form: their bytes up to the displacement or the
// immediate. A large program has some thousand forms, and a look-up is ten times as fast as
// decoding. Any form may be forgotten, so that the table stays small.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "base/index.hpp"
#include "x86/instruction.hpp"

namespace eaves::x86 {

// 0 if the rest of the instruction can bear on its length, its flow or its work.
std::size_t form_bytes(const Instruction& instruction);

template <typename Facts>
class Forms {
 public:
  struct Entry {
    std::uint64_t key;
    std::uint8_t length;  // of the whole instruction
    [[no_unique_address]] Facts facts;
  };

  // For the instruction at the start of `bytes`. No form is the start of another, so the first that
  // fits is the one.
  [[nodiscard]] const Entry* find(std::span<const std::uint8_t> bytes) const {
    const std::uint64_t start = start_of(bytes);
    for (std::size_t size = 1; size <= longest; ++size) {
      const std::uint64_t key = key_of(start, size);
      const Entry& entry = entries_[hash_of(key) % entries_.size()];
      if (entry.key == key) return entry.length <= bytes.size() ? &entry : nullptr;
    }
    return nullptr;
  }

  void add(const Instruction& instruction, std::span<const std::uint8_t> bytes, Facts facts = {}) {
    const std::size_t size = form_bytes(instruction);
    if (size == 0 || size > longest) return;
    const std::uint64_t key = key_of(start_of(bytes), size);
    entries_[hash_of(key) % entries_.size()] = {key, instruction.info.length, facts};
  }

 private:
  static constexpr std::size_t longest = 7;

  static std::uint64_t start_of(std::span<const std::uint8_t> bytes) {
    std::uint64_t start = 0;
    if (bytes.size() >= sizeof start)
      std::memcpy(&start, bytes.data(), sizeof start);
    else
      std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(&start));
    return start;
  }
  static std::uint64_t key_of(std::uint64_t start, std::size_t size) {
    return start << (64 - 8 * size) | size;
  }

  std::array<Entry, 1 << 13> entries_{};
};

}  // namespace eaves::x86
