#include "survey/unwind.hpp"

namespace eaves::survey {
namespace {

using Kind = Rule::Kind;
using Word = std::optional<std::uint64_t>;

// Evaluates the DWARF operations that toolchains write for PLT stubs and realigned stacks.
Word combine(std::uint8_t operation, std::uint64_t a, std::uint64_t b) {
  switch (operation) {
    case DW_OP_plus: return a + b;
    case DW_OP_minus: return a - b;
    case DW_OP_mul: return a * b;
    case DW_OP_and: return a & b;
    case DW_OP_shl: return a << (b % 64);
    case DW_OP_ge: return a >= b ? 1 : 0;
    default: return std::nullopt;
  }
}

// One step from a frame to its caller's.
class Step {
 public:
  Step(Target& target, const Registers& registers, const ByteRange& frames)
      : target_(target), registers_(registers), frames_(frames) {}

  std::optional<Registers> take(const Rules& rules) {
    Word base;
    if (rules.base.kind == Kind::expression) base = evaluate(rules.base);
    if (rules.base.kind == Kind::in_register)
      base = registers_[rules.base.value] + rules.base_offset;
    // Only vfork's caller has the same stack pointer, and its return address in a register.
    const bool may_stay = rules.registers[program_counter].kind == Kind::in_register;
    if (!base || *base < registers_[stack_pointer] + (may_stay ? 0 : 8)) return std::nullopt;
    base_ = *base;

    Registers caller = registers_;
    caller[stack_pointer] = base_;
    caller[program_counter] = 0;
    // A slot that cannot be read lies below the stack pointer, so its register has been restored.
    for (std::size_t column = 0; column < register_count; ++column) {
      if (const Word value = value_of(rules.registers[column])) caller[column] = *value;
    }
    return caller;
  }

 private:
  Word value_of(Rule rule) {
    switch (rule.kind) {
      case Kind::at_offset: return target_.word_at(base_ + rule.value);
      case Kind::offset: return base_ + rule.value;
      case Kind::in_register: return registers_[rule.value];
      case Kind::expression: return evaluate(rule);
      case Kind::at_expression: {
        const Word address = evaluate(rule);
        return address ? target_.word_at(*address) : std::nullopt;
      }
      default: return std::nullopt;
    }
  }

  Word evaluate(Rule rule) {
    Cursor code = frames_.at(frames_.start + rule.value);
    code = code.take(code.leb128());
    std::array<std::uint64_t, 8> stack{base_};
    std::size_t size = 1;
    while (!code.at_end()) {
      const std::uint8_t operation = code.byte();
      Word value;
      if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
        value = operation - DW_OP_lit0;
      } else if (operation >= DW_OP_breg0 && operation <= DW_OP_breg16) {
        value = registers_[operation - DW_OP_breg0] + code.signed_leb128();
      } else if (operation == DW_OP_deref) {
        value = target_.word_at(stack[--size]);
      } else if (operation == DW_OP_plus_uconst) {
        value = stack[--size] + code.leb128();
      } else if (size >= 2) {
        size -= 2;
        value = combine(operation, stack[size], stack[size + 1]);
      }
      if (!value || size == stack.size()) return std::nullopt;
      stack[size++] = *value;
    }
    return stack[size - 1];
  }

  Target& target_;
  const Registers& registers_;
  const ByteRange& frames_;
  std::uint64_t base_ = 0;
};

// The rules at a function's entry, which also fit PLT stubs and most leaf functions in assembly.
Rules rules_of_leaf() {
  Rules rules{{Kind::in_register, stack_pointer}, 8};
  rules.registers[program_counter] = {Kind::at_offset, -8};
  return rules;
}

}  // namespace

Stack unwind(Target& target, Registers registers, std::span<Frame> room) {
  std::size_t size = 0;
  Address known = 0;  // direct recursion meets one address over and over
  Target::Code code;
  std::optional<Rules> rules;
  for (std::size_t depth = 0; depth < room.size(); ++depth) {
    // A call can be a function's last instruction, so the look-up uses the byte before the return
    // address.
    const Address address = registers[program_counter] - (depth == 0 ? 0 : 1);
    if (address != std::exchange(known, address)) {
      code = target.code_at(address);
      rules = code.entry ? rules_at(*code.entry, address - code.bias) : std::nullopt;
    }
    if (code.module == 0 && !code.is_ours) {
      if (depth == 0) room[size++] = {};
      break;
    }
    if (code.entry && code.entry->cie.is_signal_frame) return {room.first(size), Root::signal};
    if (!code.is_ours) {
      room[size++] = {code.module, code.entry ? code.entry->start : 0, address - code.bias};
    }
    if (!code.entry && depth == 0) rules = rules_of_leaf();
    if (!rules) break;
    if (rules->registers[program_counter].kind == Kind::undefined) {
      return {room.first(size), Root::thread};
    }
    const ByteRange frames = code.entry ? code.entry->frames : ByteRange{};
    const std::optional<Registers> caller = Step(target, registers, frames).take(*rules);
    if (!caller) break;
    registers = *caller;
  }
  return {room.first(size), Root::broken};
}

}  // namespace eaves::survey
