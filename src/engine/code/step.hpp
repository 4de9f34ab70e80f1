// A step is one decoded instruction of the program, with what the translator must know about it.
#pragma once

#include <algorithm>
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
    plain,  // is copied; every other kind ends a basic block
    branch,
    jump,
    call,
    ret,
    // The remaining kinds leave the code cache for the dispatcher.
    system_call,
    cpuid,
    mark,          // may be a request to a client (Client::take_request)
    stack_switch,  // loads the stack pointer of another coroutine
    watched_flop,  // is copied, and the link to the next instruction may have a client's hook
  };

  x86::Instruction instruction;
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> buffer;
  Kind kind;
  // A call or jump to a PLT stub is translated as an indirect one that includes the stub's
  // instructions. Otherwise nearly every such call would need a further context, for the stub.
  std::uint8_t stub_instructions;
  Address stub_pointer;  // where the stub finds its target
  bool is_flop;          // under any rule
  // In a skimmed basic block, the length of the simple instructions that were skipped just before.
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

  // Whether the instruction can be copied unchanged, with no value probe and no help from the
  // engine. All instructions of one form (x86/forms.hpp) give the same answer.
  [[nodiscard]] bool is_simple() const;
  // Whether the instruction may set the direction flag or the alignment-check flag.
  [[nodiscard]] bool may_set_unusual_flags() const {
    const ZydisMnemonic mnemonic = info().mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_STD || mnemonic == ZYDIS_MNEMONIC_POPF ||
           mnemonic == ZYDIS_MNEMONIC_POPFQ;
  }
  // The constant that the instruction moves into ebx, where a mark has its tag.
  [[nodiscard]] std::optional<std::uint32_t> tag_loaded() const;
  // Whether the instruction has a %gs operand, or reads or writes the %gs base.
  [[nodiscard]] bool uses_gs() const;
  // Whether the instruction stores to memory. Stores relative to rsp are assumed not to hit code.
  [[nodiscard]] bool may_write_code() const;
};

using Steps = std::span<const Step>;

// Returns a hash of a basic block's bytes. With `ignores_constants` it leaves out the immediates
// that have no bearing on any count, and needs a block that was not skimmed.
std::uint64_t fingerprint_of(Steps steps, bool ignores_constants);

inline bool has_flop(Steps steps) { return std::ranges::any_of(steps, &Step::is_flop); }
// The forms of the simple steps seen so far. Skimming skips these without decoding them.
using SimpleForms = x86::Forms<std::monostate>;

// Decodes one instruction, reading no further than `limit`. Fails if the engine cannot run it.
std::optional<Step> read_step(Address address, Address limit);
[[nodiscard]] bool read_step(Address address, Address limit, Step& step);

// Makes `step` include the PLT stub that it leads to, if the stub only jumps through a pointer.
void include_plt_stub(Step& step, Address limit);

// Whether `step`, which lies in the function that starts at `entry`, switches between coroutines.
bool switches_stacks(const Step& step, Address entry);

}  // namespace eaves::engine
