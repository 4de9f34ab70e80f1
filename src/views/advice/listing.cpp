#include "views/advice/listing.hpp"

#include <algorithm>
#include <array>
#include <bitset>
#include <cctype>
#include <charconv>
#include <optional>
#include <set>

namespace eaves::views::advising {
namespace {

// An instruction in Intel's syntax.
struct Parts {
  std::string_view mnemonic;
  std::string_view first;  // the destination, if it has one
  std::string_view operands;
};

Parts parts_of(const Instruction& instruction) {
  const std::string_view text = instruction.text;
  const std::size_t space = std::min(text.find(' '), text.size());
  const std::string_view operands = text.substr(std::min(space + 1, text.size()));
  return {text.substr(0, space), operands.substr(0, operands.find(',')), operands};
}

bool writes_first(const Parts& parts) {
  constexpr std::array<std::string_view, 11> readers{"cmp", "test", "bt",  "push", "call", "jmp",
                                                     "mul", "imul", "div", "idiv", "fld"};
  return std::ranges::find(readers, parts.mnemonic) == readers.end();
}

// Optimised code may use rbp like any other register.
bool changes_rbp(const Instruction* instruction) {
  const Parts parts = parts_of(*instruction);
  return (parts.first == "rbp" || parts.first == "ebp") && writes_first(parts) &&
         parts.mnemonic != "pop" && instruction->text != "mov rbp, rsp";
}

// Such as "rsp+0x28"; empty if the instruction uses none.
std::string_view slot_of(const Parts& parts, bool has_frame) {
  const std::size_t open = parts.operands.find('[');
  if (open == std::string_view::npos || parts.mnemonic == "lea") return {};
  std::string_view address = parts.operands.substr(open + 1);
  address = address.substr(0, address.find(']'));
  const bool in_frame = address.starts_with("rsp") || (has_frame && address.starts_with("rbp-"));
  const bool is_indexed = address.find('*') != std::string_view::npos;
  return in_frame && !is_indexed ? address : std::string_view{};
}

bool stores(const Parts& parts) { return parts.first.ends_with(']') && writes_first(parts); }

// The number after `prefix` letters, as of "r12d" or "ymm3".
std::optional<unsigned> number_after(std::string_view word, std::size_t prefix) {
  unsigned number = 0;
  if (word.size() <= prefix) return {};
  const auto result = std::from_chars(word.data() + prefix, word.data() + word.size(), number);
  return result.ec == std::errc{} ? std::optional(number) : std::nullopt;
}

struct Registers {
  std::bitset<32> general;
  std::bitset<32> vector;

  void add(std::string_view word) {
    constexpr std::array<std::string_view, 8> named{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    if (word.empty()) return;
    if (word.substr(1).starts_with("mm")) {
      if (const auto number = number_after(word, 3)) vector.set(*number % vector.size());
    } else if (word.front() == 'r' || word.front() == 'e') {
      const auto* name = std::ranges::find(named, word.substr(1));
      if (name != named.end()) general.set(name - named.begin());
      if (const auto number = number_after(word, 1)) general.set(*number % general.size());
    }
  }
};

Registers registers_in(std::string_view operands) {
  Registers registers;
  while (!operands.empty()) {
    const auto* end =
        std::ranges::find_if_not(operands, [](unsigned char c) { return std::isalnum(c) != 0; });
    const std::string_view word(operands.begin(), end);
    registers.add(word);
    operands.remove_prefix(std::min(word.size() + 1, operands.size()));
  }
  return registers;
}

}  // namespace

StackUse stack_use_of(const Listing& listing) {
  const bool has_frame = std::ranges::none_of(listing, changes_rbp);
  std::set<std::string_view> stored;
  for (const Instruction* instruction : listing) {
    const Parts parts = parts_of(*instruction);
    if (stores(parts)) stored.insert(slot_of(parts, has_frame));
  }

  StackUse use;
  Registers all;
  for (const Instruction* instruction : listing) {
    const Parts parts = parts_of(*instruction);
    const std::int64_t times = instruction->executions;
    const Registers registers = registers_in(parts.operands);
    all.general |= registers.general;
    all.vector |= registers.vector;
    use.instructions += times;
    if ((registers.general >> 12).any() || (registers.vector >> 8).any()) {
      use.late_registers += times;
    }
    const std::string_view slot = slot_of(parts, has_frame);
    if (slot.empty()) continue;
    use.slot_accesses += times;
    if (stores(parts)) {
      use.slot_stores += times;
    } else if (slot.starts_with("rbp") && stored.contains(slot)) {
      use.frame_reloads += times;
    }
  }
  use.general_registers = static_cast<int>(all.general.count());
  use.vector_registers = static_cast<int>(all.vector.count());
  return use;
}

std::int64_t integer_divisions_in(const Listing& listing) {
  std::int64_t count = 0;
  for (const Instruction* instruction : listing) {
    const std::string_view mnemonic = parts_of(*instruction).mnemonic;
    if (mnemonic == "div" || mnemonic == "idiv") count += instruction->executions;
  }
  return count;
}

int arithmetic_lanes_of(const Instruction& instruction) {
  constexpr std::array<std::string_view, 9> verbs{"add", "sub",  "mul", "div", "min",
                                                  "max", "sqrt", "fm",  "fnm"};
  const Parts parts = parts_of(instruction);
  const std::string_view name = parts.mnemonic.substr(parts.mnemonic.starts_with('v') ? 1 : 0);
  if (std::ranges::none_of(verbs, [&](auto verb) { return name.starts_with(verb); })) return 0;
  if (name.ends_with("ss") || name.ends_with("sd")) return 1;
  const int bits = parts.first.starts_with('z') ? 512 : parts.first.starts_with('y') ? 256 : 128;
  return name.ends_with("ps") ? bits / 32 : name.ends_with("pd") ? bits / 64 : 0;
}

}  // namespace eaves::views::advising
