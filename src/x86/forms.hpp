// Remembers facts about instructions by their form, which leaves out what has no bearing on their
// length, flow or work: the immediate, how an address is made, and which vector registers they
// name. A large program has a few thousand forms, and a look-up is ten times as fast as decoding.
// Any form may be forgotten, so that the table stays small.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "base/index.hpp"
#include "x86/instruction.hpp"

namespace eaves::x86 {

// The bytes of an instruction before its immediate. Only decoding tells whether it has a ModRM
// byte, so a look-up tries both readings.
struct Head {
  std::uint64_t key;    // not 0
  std::uint8_t length;  // all but the immediate
};
struct Heads {
  Head with_modrm;
  Head without;
};
Heads heads_of(std::span<const std::uint8_t> bytes);

// Returns the reading that fits a decoded instruction, or none if its immediate matters too.
std::optional<Head> head_of(const Instruction& instruction, std::span<const std::uint8_t> bytes);

template <typename Facts>
class Forms {
 public:
  struct Found {
    std::uint8_t length;  // of the whole instruction
    [[no_unique_address]] Facts facts;
  };

  // Looks up the instruction at the start of `bytes`, if that is a valid one.
  [[nodiscard]] std::optional<Found> find(std::span<const std::uint8_t> bytes) const {
    const Heads heads = heads_of(bytes);
    for (const Head& head : {heads.with_modrm, heads.without}) {
      const Entry& entry = entries_[hash_of(head.key) % entries_.size()];
      if (entry.key != head.key) continue;
      const auto length = static_cast<std::uint8_t>(head.length + entry.immediate_bytes);
      if (length <= bytes.size()) return Found{length, entry.facts};
    }
    return std::nullopt;
  }

  void add(const Instruction& instruction, std::span<const std::uint8_t> bytes, Facts facts = {}) {
    if (const std::optional<Head> head = head_of(instruction, bytes)) {
      entries_[hash_of(head->key) % entries_.size()] = {
          head->key, static_cast<std::uint8_t>(instruction.info.length - head->length), facts};
    }
  }

 private:
  struct Entry {
    std::uint64_t key;
    std::uint8_t immediate_bytes;
    [[no_unique_address]] Facts facts;
  };

  std::array<Entry, 1 << 13> entries_{};
};

}  // namespace eaves::x86
