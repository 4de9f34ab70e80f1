// Emits the program's instructions into the code cache, and marks the sites. Baseline and optimised
// code both build on this. Nothing emitted here changes the flags or touches the program's stack
// where the instruction itself would not.
#pragma once

#include <cstdint>

#include "engine/cache/assembler.hpp"
#include "engine/cache/code_cache.hpp"
#include "engine/code/routine.hpp"
#include "engine/code/step.hpp"
#include "x86/value_probe.hpp"

namespace eaves::engine {

// Returns nothing for loop and jrcxz, which have no condition code and only a short form.
std::optional<Condition> condition_of(const Step& branch);

// These return the general registers that operands name or use implicitly.
RegisterSet registers_of(const ZydisDecodedOperand& operand);
RegisterSet registers_of(const x86::Operands& operands);

class Emitter {
 public:
  Emitter(CodeCache& cache, Fragment& fragment, bool force_far);

  CodeCache& cache;
  Assembler& a;
  Fragment& fragment;

  // These values are copied into each Site that is marked from now on.
  std::uint32_t node = 0;
  std::uint16_t borrowed = 0;
  bool follows_jump = true;

  Site& mark_rewritten(Address instruction, bool overhead);
  void mark_probe(Address instruction, bool overhead = true);

  // Emits code that compares the basic block with its snapshot, and takes a StaleCode exit if they
  // differ. A block without a snapshot needs no such code. Returns the block's entry point.
  Address check_bytes(const BasicBlock& basic_block);

  // Copies simple instructions (Step::is_simple), which the program has at `address`.
  void copy_bytes(Address address, std::span<const std::uint8_t> bytes);
  // Copies an instruction that falls through, and rewrites its RIP-relative and %gs operands.
  void copy(const Step& step);

  // Copies an instruction that has a value probe. `measure` emits the code that reads the probe,
  // which comes after a `rep` instruction and before any other.
  template <typename Measure>
  void copy_probed(const Step& step, const x86::ValueProbe& probe, Measure measure) {
    const bool repeats = probe.kind == x86::ValueProbe::Kind::repeats;
    if (repeats)
      save_repeat_count(step, field::repeats_before);
    else
      measure();
    copy_after_probe(step, probe, a.here());
    if (!repeats) return;
    save_repeat_count(step, field::repeats_after);
    measure();
  }
  // Copies an instruction whose value probe was read by the code that ends at `measured`.
  void copy_after_probe(const Step& step, const x86::ValueProbe& probe, Address measured);

  // Emits a conditional branch, and returns the patch site of its taken edge.
  PatchSite branch(const Step& step, bool patchable);
  void branch_back(const Step& step, Address code);
  // Emits the push of a call's return address, which may need a literal (place_literals).
  void push_return_address(const Step& step);
  // Emits an indirect jump, indirect call or return, except for the transfer itself: the code
  // spills rcx and leaves the target there. `site` is the site of the instruction.
  void fetch_target(const Step& step, Site& site);
  // Emits code that moves the target from rcx to Thread::target, and restores rcx.
  void store_target();
  // Emits code that makes rcx zero if the newest shadow-stack entry belongs to the return address
  // that `ret` has just popped, and not zero otherwise.
  void compare_shadow_slot(const Step& ret);
  // Emits that, and a short jump that is taken if the entry belongs.
  PatchSite jump_if_shadowed(const Step& ret);
  // Emits what comes before the exit for a step that needs the engine, and returns that exit.
  Exit prepare_engine_exit(const Step& step);
  // Emits the pending literals. Call it only at a place that control does not fall into.
  void place_literals();

  // Loads the mask of an `opmask` or `sign_bits` probe into `bits`, one bit for each lane. An
  // opmask of fewer than eight lanes brings the rest of its lowest byte along.
  void load_mask(const x86::ValueProbe& probe, const Xbyak::Reg64& bits);
  // Adds the probe value to `sum`. For a tile probe, `sum` must be rax and `scratch` must be rdx.
  void add_probe_value(const x86::ValueProbe& probe, Register sum, Register scratch);
  // Adds the probe value to the counter at `offset` from %gs. `offset` must not use rax or rdx.
  void add_probe_value_to(const x86::ValueProbe& probe, const Xbyak::RegExp& offset);

 private:
  struct Literal {
    PatchSite use;
    Address value;
  };

  Site& mark(Site::Kind kind, Address instruction, bool overhead);
  void save_repeat_count(const Step& step, std::size_t field);
  void copy_gs_base_access(const Step& step);
  // Encodes `request`, whose memory operand is that of `step`, so that it works from the cache.
  void relocate(const Step& step, ZydisEncoderRequest request, RegisterSet taken, Site& site);
  void relocate_unknown(const Step& step, Site& site);
  void add_popcount(const x86::ValueProbe& probe, const Xbyak::Reg64& sum,
                    const Xbyak::Reg64& bits);

  bool force_far_;
  std::vector<Literal> literals_;
};

}  // namespace eaves::engine
