// Extends the Xbyak assembler with operands in the Thread, and with jumps by patch sites, which are
// cheaper to emit than Xbyak's labels.
#pragma once

#include <Zydis/Zydis.h>
#include <xbyak/xbyak.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "engine/core/patch_site.hpp"
#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Offsets from %gs.
namespace field {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"  // a Thread has no virtual base
constexpr std::size_t self = offsetof(Thread, self);
constexpr std::size_t context = offsetof(Thread, context);
constexpr std::size_t target = offsetof(Thread, target);
constexpr std::size_t code = offsetof(Thread, code);
constexpr std::size_t shadow_top = offsetof(Thread, shadow_top);
constexpr std::size_t left_stack = offsetof(Thread, left_stack);
constexpr std::size_t exit = offsetof(Thread, exit);
constexpr std::size_t slot = offsetof(Thread, slot);
constexpr std::size_t fuel = offsetof(Thread, fuel);
constexpr std::size_t hooked_return = offsetof(Thread, hooked_return);
constexpr std::size_t attention = offsetof(Thread, attention);
constexpr std::size_t flags = offsetof(Thread, flags);
constexpr std::size_t status_flags = offsetof(Thread, status_flags);
constexpr std::size_t may_have_unusual_flags = offsetof(Thread, may_have_unusual_flags);
constexpr std::size_t fs_base = offsetof(Thread, fs_base);
constexpr std::size_t gs_base = offsetof(Thread, gs_base);
constexpr std::size_t repeats_before = offsetof(Thread, repeats_before);
constexpr std::size_t repeats_after = offsetof(Thread, repeats_after);
constexpr std::size_t probe_scratch = offsetof(Thread, probe_scratch);
constexpr std::size_t ones = offsetof(Thread, ones);
constexpr std::size_t client_word = offsetof(Thread, client_word);
constexpr std::size_t vectors = offsetof(Thread, vectors);
constexpr std::size_t reg(Register r) { return offsetof(Thread, regs) + r * sizeof(Address); }
constexpr std::size_t saved_mask(std::size_t slot) {
  return offsetof(Thread, saved_masks) + slot * sizeof(std::uint64_t);
}
constexpr std::size_t spilled(Register r) {
  return offsetof(Thread, spilled) + r * sizeof(Address);
}
constexpr std::size_t borrowed_values(Register r) {
  return offsetof(Thread, borrowed_values) + r * sizeof(Address);
}
#pragma GCC diagnostic pop
}  // namespace field

class Assembler : public Xbyak::CodeGenerator {
 public:
  static constexpr std::size_t cache_line = 64;
  static constexpr Condition if_zero = 4;
  static constexpr Condition if_not_zero = 5;
  static constexpr Condition if_not_above = 6;
  static constexpr Condition if_above = 7;

  explicit Assembler(Range memory);

  [[nodiscard]] Address here() const { return engine::word(getCurr()); }
  // Any attempt to emit code past `end` throws.
  void set_end(Address end) { maxSize_ = end - engine::word(getCode()); }
  [[nodiscard]] bool reaches(Address address) const;

  static Xbyak::Reg64 gpr(Register reg) { return Xbyak::Reg64(reg); }

  // These return an operand at an offset from %gs. They emit the segment prefix at once, so the
  // operand must be an argument of the very next instruction.
  Xbyak::Address own(const Xbyak::RegExp& offset) { return in_gs(qword, offset); }
  Xbyak::Address own_dword(const Xbyak::RegExp& offset) { return in_gs(dword, offset); }
  Xbyak::Address own_word(const Xbyak::RegExp& offset) { return in_gs(word, offset); }
  Xbyak::Address own_byte(const Xbyak::RegExp& offset) { return in_gs(byte, offset); }
  Xbyak::Address near_data(Address address) { return ptr[rip + pointer_to<const void>(address)]; }

  void spill(Register reg) { append(spills_[reg]); }
  void unspill(Register reg) { append(unspills_[reg]); }
  // These move the arithmetic flags to and from Thread::status_flags, and overwrite rax. They are
  // several times faster than pushf and popf.
  void save_status_flags();
  void restore_status_flags();
  // Emits a store of `value` to a 32-bit field of the Thread.
  void set(std::size_t field, std::uint32_t value);

  // Emits code that turns the lower half of an address in the code cache, in ecx, into all of it.
  void complete_address_in_rcx();
  // Emits an addition of any constant, which leaves the flags alone.
  void add_to_rcx(std::int64_t addend);

  void jump_to(Address target);
  void branch_to(Condition condition, Address target);
  void jrcxz_to(Address target);

  PatchSite jump_later();
  PatchSite branch_later(Condition condition);
  // These two lie within one cache line, so they can be patched while threads execute them.
  PatchSite patchable_jump_later();
  PatchSite patchable_branch_later(Condition condition);
  // Emits a jump that can be turned into a conditional branch while threads execute it.
  BranchPatchSite branch_site();
  PatchSite short_jump_later();
  PatchSite jrcxz_later();
  PatchSite loop_later();
  void land(PatchSite patch) const { patch.aim(here()); }

  void pad_to(std::size_t alignment) { nop(align_up(here(), alignment) - here()); }

  void append(std::span<const std::uint8_t> bytes) {
    auto* start = pointer_to(here());
    setSize(getSize() + bytes.size());
    std::memcpy(start, bytes.data(), bytes.size());
  }
  // Targets of RIP-relative operands are given as absolute addresses.
  void encode(ZydisEncoderRequest request);

  // Xbyak lacks these instructions.
  void rdfsbase(const Xbyak::Reg64& reg) { on_register(ZYDIS_MNEMONIC_RDFSBASE, reg); }
  void wrfsbase(const Xbyak::Reg64& reg) { on_register(ZYDIS_MNEMONIC_WRFSBASE, reg); }
  void wrgsbase(const Xbyak::Reg64& reg) { on_register(ZYDIS_MNEMONIC_WRGSBASE, reg); }
  void xsaveopt64(const Xbyak::Reg64& area) { on_area(ZYDIS_MNEMONIC_XSAVEOPT64, area); }
  void xrstor64(const Xbyak::Reg64& area) { on_area(ZYDIS_MNEMONIC_XRSTOR64, area); }

 private:
  Xbyak::Address in_gs(const Xbyak::AddressFrame& frame, const Xbyak::RegExp& offset) {
    putSeg(gs);
    return frame[offset];
  }
  void keep_in_one_line(std::size_t bytes);
  void on_register(ZydisMnemonic mnemonic, const Xbyak::Reg64& reg);
  void on_area(ZydisMnemonic mnemonic, const Xbyak::Reg64& area);

  // These instructions make up half of all that is emitted, so they are assembled in advance.
  using Encoding = std::array<std::uint8_t, 9>;
  std::array<Encoding, register_count> spills_;
  std::array<Encoding, register_count> unspills_;
  std::array<std::uint8_t, 12> set_;
};

inline ZydisRegister zydis_register(Register reg) {
  return static_cast<ZydisRegister>(ZYDIS_REGISTER_RAX + int{reg});
}

}  // namespace eaves::engine
