// An instruction of the program, and what the translator has to do about it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "engine/tree/move.hpp"
#include "x86/instruction.hpp"

namespace eaves::engine {

struct Step {
  enum class Kind : std::uint8_t {
    plain,  // copied; all the others end a run
    branch,
    jump,
    call,
    ret,
    // The engine has to see these.
    system_call,
    cpuid,
    mark,          // may ask to pause or resume, or for a region (hooks/markers.hpp)
    stack_switch,  // loads the stack pointer of another coroutine
  };

  x86::Instruction instruction;
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> buffer;
  Kind kind;

  [[nodiscard]] Address address() const { return instruction.address; }
  [[nodiscard]] Address end() const { return instruction.end(); }
  [[nodiscard]] const ZydisDecodedInstruction& info() const { return instruction.info; }
  [[nodiscard]] std::span<const std::uint8_t> bytes() const {
    return {buffer.data(), info().length};
  }
  [[nodiscard]] Move move() const;
  [[nodiscard]] bool needs_engine() const { return kind >= Kind::system_call; }

  // Whether it has a %gs operand, or reads or writes the base.
  [[nodiscard]] bool uses_gs() const;
  // Stores through the stack pointer are taken not to.
  [[nodiscard]] bool may_write_code() const;
};

// Reads no further than `limit`. Gives nothing for what the engine cannot decode or cannot run.
std::optional<Step> read_step(Address address, Address limit);

// Whether `step`, which lies in the function that starts at `entry`, switches between coroutines.
bool switches_stacks(const Step& step, Address entry);

}  // namespace eaves::engine
