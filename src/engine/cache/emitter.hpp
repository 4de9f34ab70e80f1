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

// None for loop and jrcxz, which come in a short form only.
std::optional<Condition> condition_of(const Step& branch);

// The general registers that are named or used implicitly.
RegisterSet registers_of(const ZydisDecodedOperand& operand);
RegisterSet registers_of(const x86::Operands& operands);

class Emitter {
 public:
  Emitter(CodeCache& cache, Fragment& fragment, bool force_far);

  CodeCache& cache;
  Assembler& a;
  Fragment& fragment;

  // What the next sites will say.
  std::uint32_t node = 0;
  std::uint16_t borrowed = 0;
  bool follows_jump = true;

  Site& mark_rewritten(Address instruction, bool overhead);
  Site& mark_rewritten(const Step& step, bool overhead) {
    return mark_rewritten(step.address(), overhead);
  }
  void mark_probe(Address instruction, bool overhead = true);

  // Leaves by a `stale` exit unless the basic block's code still is its snapshot. Returns where to
  // begin.
  Address check_bytes(const BasicBlock& basic_block);

  // Simple instructions, which the program has at `address`.
  void copy_bytes(Address address, std::span<const std::uint8_t> bytes);
  // An instruction that falls through.
  void copy(const Step& step);

  // One that has a value probe, which `measure` has to read: before it, or after it if it repeats.
  template <typename Measure>
  void copy_probed(const Step& step, const x86::ValueProbe& probe, Measure measure) {
    const bool repeats = probe.kind == x86::ValueProbe::Kind::repeats;
    if (repeats)
      keep_repeats(step, field::repeats_before);
    else
      measure();
    copy_prepaid(step, probe, a.here());
    if (!repeats) return;
    keep_repeats(step, field::repeats_after);
    measure();
  }
  // One whose value probe was read in the code that ends at `measured`.
  void copy_prepaid(const Step& step, const x86::ValueProbe& probe, Address measured);

  // A conditional branch. Returns the jump that is taken; otherwise it falls through.
  PatchSite branch(const Step& step, bool patchable);
  void branch_back(const Step& step, Address code);
  // Of a direct call. May leave data to be placed by place_literals().
  void push_return_address(const Step& step);
  // Does what an indirect jump, an indirect call or a return does, but leaves the target in rcx,
  // which is spilled. `site` is the instruction's.
  void fetch_target(const Step& step, Site& site);
  // Hands the target in rcx to the gate, and restores rcx.
  void store_target();
  // Emits what comes before the exit for a step that needs the engine, and returns that exit.
  Exit prepare_engine_exit(const Step& step);
  // Where control does not fall through.
  void place_literals();

  // Of an `opmask` or a `sign_bits` value probe: a bit for each lane. An opmask of fewer than eight
  // lanes brings the rest of its lowest byte along.
  void load_mask(const x86::ValueProbe& probe, const Xbyak::Reg64& bits);
  // Adds the value probe's probe value to `sum`. A tile value probe needs rax and rdx for the two.
  void add_probe_value(const x86::ValueProbe& probe, Register sum, Register scratch);
  // To the counter at `offset` from %gs, which may not depend on rax or rdx.
  void add_probe_value_to(const x86::ValueProbe& probe, const Xbyak::RegExp& offset);

 private:
  struct Literal {
    PatchSite use;
    Address value;
  };

  Site& mark(Site::Kind kind, Address instruction, bool overhead);
  void keep_repeats(const Step& step, std::size_t field);
  void copy_gs_base_access(const Step& step);
  // Encodes `request`, whose memory operand is that of `step`, so that it works from the cache.
  void relocate(const Step& step, ZydisEncoderRequest request, RegisterSet taken, Site& site);
  void add_ones(const x86::ValueProbe& probe, const Xbyak::Reg64& sum, const Xbyak::Reg64& bits);

  bool force_far_;
  std::vector<Literal> literals_;
};

}  // namespace eaves::engine
