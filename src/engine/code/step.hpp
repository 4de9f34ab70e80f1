// An instruction of the program, and what the translator has to do about it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>

#include "engine/core/kernel.hpp"
#include "engine/core/move.hpp"
#include "x86/forms.hpp"

namespace eaves::engine {

struct Step {
  enum class Kind : std::uint8_t {
    plain,  // copied; all the others end a basic block
    branch,
    jump,
    call,
    ret,
    // The engine has to see these.
    system_call,
    cpuid,
    mark,          // may ask to pause or resume, or for a region (clients/regions/markers.hpp)
    stack_switch,  // loads the stack pointer of another coroutine
  };

  x86::Instruction instruction;
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> buffer;
  Kind kind;
  // A call or jump that leads to a PLT stub does the stub's work as well: it is translated as an
  // indirect one. That saves a context for the stub, and there would be nearly as many as calls.
  std::uint8_t stub_instructions;
  Address stub_pointer;  // where the stub finds its target
  // In a basic block that was skimmed: the bytes before this, of instructions that have no Step.
  std::uint32_t skipped;

  [[nodiscard]] Address address() const { return instruction.address; }
  [[nodiscard]] Address end() const { return instruction.end(); }
  [[nodiscard]] const ZydisDecodedInstruction& info() const { return instruction.info; }
  [[nodiscard]] std::span<const std::uint8_t> bytes() const {
    return {buffer.data(), info().length};
  }
  [[nodiscard]] std::span<const std::uint8_t> skipped_bytes() const {
    return {pointer_to(address() - skipped), skipped};
  }
  [[nodiscard]] std::optional<Address> target() const {
    return stub_instructions != 0 ? std::nullopt : instruction.target();
  }
  [[nodiscard]] bool is_indirect() const {
    return kind == Kind::ret || ((kind == Kind::jump || kind == Kind::call) && !target());
  }
  [[nodiscard]] Move move() const;
  [[nodiscard]] bool needs_engine() const { return kind >= Kind::system_call; }

  // Whether it can be copied as it is, with nothing to measure and nothing for the engine to see.
  // That is so for all of its form or for none.
  [[nodiscard]] bool is_simple() const;
  // Whether it has a %gs operand, or reads or writes the base.
  [[nodiscard]] bool uses_gs() const;
  // Stores through the stack pointer are taken not to.
  [[nodiscard]] bool may_write_code() const;
};

using Steps = std::span<const Step>;
// Of simple steps, which can be passed over without decoding.
using SimpleForms = x86::Forms<std::monostate>;

// Reads no further than `limit`. Gives nothing for what the engine cannot decode or cannot run.
std::optional<Step> read_step(Address address, Address limit);
[[nodiscard]] bool read_step(Address address, Address limit, Step& step);

// Makes `step` stand for the stub that it leads to as well, if that only jumps through a pointer.
void take_in_stub(Step& step, Address limit);

// Whether `step`, which lies in the function that starts at `entry`, switches between coroutines.
bool switches_stacks(const Step& step, Address entry);

}  // namespace eaves::engine
