#include "engine/cache/stubs.hpp"

#include <asm/prctl.h>

#include "engine/cache/assembler.hpp"
#include "engine/cache/code_cache.hpp"
#include "engine/core/kernel_features.hpp"
#include "engine/thread/thread.hpp"

namespace eaves::engine {
namespace {

template <typename Function>
void starts_here(Function*& function, const Assembler& a) {
  function = reinterpret_cast<Function*>(a.here());
}

std::uint64_t own_fs_base() {
  std::uint64_t base = 0;
  system_call(SYS_arch_prctl, ARCH_GET_FS, &base);
  return base;
}

// The engine's stack ends where the Thread begins.
template <typename Function>
void call_with_thread(Assembler& a, Function* function) {
  a.mov(a.rdi, a.own(field::self));
  a.mov(a.rsp, a.rdi);
  a.mov(a.rax, word(function));
  a.call(a.rax);
}

// Compiled code needs the direction and alignment-check flags clear.
void clear_flags(Assembler& a) {
  a.push(0);
  a.popf();
}

// Sets a base to rsi. `which` is ARCH_SET_FS or ARCH_SET_GS. This may change rax, rcx, rdi and r11.
void set_base(Assembler& a, int which) {
  if (kernel_features.base_instructions)
    return which == ARCH_SET_FS ? a.wrfsbase(a.rsi) : a.wrgsbase(a.rsi);
  a.mov(a.edi, which);
  a.mov(a.eax, SYS_arch_prctl);
  a.syscall();
}

void take_own_fs(Assembler& a) {
  a.mov(a.rsi, own_fs_base());
  set_base(a, ARCH_SET_FS);
}

void point_at_vectors(Assembler& a) {
  a.mov(a.rcx, a.own(field::self));
  a.add(a.rcx, field::vectors);
  a.mov(a.eax, VectorState::components);
  a.xor_(a.edx, a.edx);
}

// Compiled code keeps these, so they are saved only for the dispatcher.
constexpr RegisterSet callee_saved =
    only(rbx) | only(rbp) | only(r12) | only(r13) | only(r14) | only(r15);
constexpr auto caller_saved = static_cast<RegisterSet>(~callee_saved);

void save(Assembler& a, RegisterSet registers) {
  for (const Register reg : all_registers)
    if ((registers & only(reg)) != 0) a.mov(a.own(field::reg(reg)), a.gpr(reg));
}

void restore(Assembler& a, RegisterSet registers) {
  for (const Register reg : all_registers)
    if ((registers & only(reg)) != 0) a.mov(a.gpr(reg), a.own(field::reg(reg)));
}

// Sets Thread::may_have_unusual_flags from the flags on top of the stack.
void note_unusual_flags(Assembler& a) {
  a.test(a.dword[a.rsp], direction_flag | alignment_check_flag);
  a.setnz(a.own_byte(field::may_have_unusual_flags));
}

void load_system_call(Assembler& a) {
  a.mov(a.r11, a.rdi);
  std::size_t offset = 0;
  for (const Xbyak::Reg64& reg : {a.rax, a.rdi, a.rsi, a.rdx, a.r10, a.r8, a.r9}) {
    a.mov(reg, a.qword[a.r11 + offset]);
    offset += sizeof(std::uint64_t);
  }
}

// Returns the address of the code that restores all state after dispatch().
Address emit_context_switch(Stubs& stubs, const EntryPoints& entries, Assembler& a) {
  const Address default_mxcsr = a.here();
  a.dq(VectorState::initial_mxcsr);
  a.pad_to(Assembler::cache_line);

  const auto follow = [&](RegisterSet unsaved, auto* function) {
    save(a, unsaved);
    a.save_status_flags();
    a.cmp(a.own_byte(field::may_have_unusual_flags), 0);
    const PatchSite unusual = a.branch_later(Assembler::if_not_zero);
    call_with_thread(a, function);
    return unusual;
  };
  stubs.enter = a.here();
  const PatchSite unusual_flags = follow(caller_saved, entries.follow_link);
  const Address followed = a.here();
  a.test(a.al, a.al);
  const PatchSite needs_dispatcher = a.branch_later(Assembler::if_zero);

  stubs.epilogue.begin = a.here();
  a.cmp(a.own_byte(field::attention), 0);
  const PatchSite needs_attention = a.branch_later(Assembler::if_not_zero);
  a.restore_status_flags();
  restore(a, caller_saved);
  a.jmp(a.own(field::code));
  stubs.epilogue.end = a.here();

  a.pad_to(Assembler::cache_line);
  stubs.enter_hooked = a.here();
  const PatchSite also_unusual = follow(caller_saved & ~only(rsi), entries.follow_hooked_link);
  a.jump_to(followed);

  a.land(unusual_flags);
  a.land(also_unusual);
  a.mov(a.rsp, a.own(field::self));
  a.pushf();
  note_unusual_flags(a);
  a.pop(a.own(field::flags));
  clear_flags(a);
  call_with_thread(a, entries.follow_link);
  a.push(a.own(field::flags));
  a.popf();
  a.jump_to(followed);

  a.land(needs_attention);
  a.mov(a.own_dword(field::exit), CodeCache::stop_exit);
  a.land(needs_dispatcher);
  save(a, callee_saved);
  a.mov(a.rsp, a.own(field::self));
  a.restore_status_flags();
  a.pushf();
  a.pop(a.own(field::flags));
  clear_flags(a);
  if (kernel_features.base_instructions) {
    a.rdfsbase(a.rax);
    a.mov(a.own(field::fs_base), a.rax);
  }
  take_own_fs(a);
  point_at_vectors(a);
  a.xsaveopt64(a.rcx);
  a.ldmxcsr(a.near_data(default_mxcsr));
  if (__builtin_cpu_supports("avx")) a.vzeroupper();
  call_with_thread(a, entries.dispatch);

  const Address leave = a.here();
  point_at_vectors(a);
  a.xrstor64(a.rcx);
  a.mov(a.rsi, a.own(field::fs_base));
  set_base(a, ARCH_SET_FS);
  restore(a, callee_saved);
  a.push(a.own(field::flags));
  note_unusual_flags(a);
  a.popf();
  a.save_status_flags();
  a.jump_to(stubs.epilogue.begin);
  return leave;
}

void emit_thread_routines(Stubs& stubs, const EntryPoints& entries, Assembler& a, Address leave) {
  starts_here(stubs.run, a);
  const Address run = a.here();
  a.mov(a.rsi, a.rdi);
  set_base(a, ARCH_SET_GS);
  take_own_fs(a);
  call_with_thread(a, entries.start_thread);
  a.jump_to(leave);

  starts_here(stubs.clone, a);
  a.push(a.rbx);
  a.mov(a.rbx, a.rsi);
  load_system_call(a);
  a.syscall();
  a.mov(a.rdi, a.rbx);
  a.test(a.rax, a.rax);
  a.branch_to(Assembler::if_zero, run);
  a.pop(a.rbx);
  a.ret();

  starts_here(stubs.exit_thread, a);
  a.mov(a.byte[a.rsi], 0);
  a.mov(a.eax, SYS_exit);
  a.syscall();
}

void emit_signal_routines(Stubs& stubs, const EntryPoints& entries, Assembler& a) {
  stubs.abandon_system_call = a.here();
  a.mov(a.rax, Stubs::abandoned);
  a.ret();

  starts_here(stubs.system_call, a);
  load_system_call(a);
  stubs.before_system_call.begin = a.here();
  a.cmp(a.own_byte(field::attention), 0);
  a.branch_to(Assembler::if_not_zero, stubs.abandon_system_call);
  stubs.before_system_call.end = a.here() + 1;
  a.syscall();
  a.ret();

  stubs.signal_handler = a.here();
  clear_flags(a);  // the kernel leaves the alignment-check flag as it was
  a.mov(a.rax, word(entries.handle_signal));
  a.jmp(a.rax);

  stubs.signal_return = a.here();
  a.mov(a.eax, SYS_rt_sigreturn);
  a.syscall();
}

}  // namespace

Stubs::Stubs(Assembler& code, const EntryPoints& entries) {
  emit_thread_routines(*this, entries, code, emit_context_switch(*this, entries, code));
  emit_signal_routines(*this, entries, code);
}

}  // namespace eaves::engine
