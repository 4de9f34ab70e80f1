#include "engine/cache/fast_dispatch.hpp"

#include <bit>

#include "engine/cache/assembler.hpp"
#include "engine/cache/code_cache.hpp"
#include "engine/tree/links.hpp"

namespace eaves::engine {
namespace {

// The emitted code holds the link in rdx, and uses rax and rcx as scratch.
class FastDispatchEmitter {
 public:
  FastDispatchEmitter(Assembler& code, Address context_switch) : a(code) {
    to_stop_ = a.here();
    a.mov(a.own_dword(field::exit), CodeCache::stop_exit);
    to_context_switch_ = a.here();
    restore();
    a.jump_to(context_switch);
  }

  Address direct(Range& epilogue) {
    const Address start = begin();
    a.spill(rcx);
    save();
    load_cached_link();
    a.mov(a.rcx, a.qword[a.rdx + offsetof(Link, target)]);
    a.mov(a.own(field::target), a.rcx);
    epilogue = take_and_push();
    return start;
  }

  Address indirect(Range& epilogue) {
    const Address start = begin_with_target();
    load_cached_link();
    require_target();
    epilogue = take_and_push();
    return start;
  }

  Address ret(Range& usual_epilogue, Range& shadow_epilogue, Range& continuing_epilogue) {
    const Address start = begin_with_target();
    a.mov(a.rdx, a.own(field::shadow_top));
    a.cmp(a.rsp, a.qword[a.rdx + offsetof(ShadowEntry, slot)]);
    const PatchSite pops = a.branch_later(Assembler::if_above);
    a.mov(a.rdx, a.own(field::context));
    a.mov(a.rdx, a.qword[a.rdx + offsetof(Context, usual_return)]);
    require(a.rdx);
    require_target();
    count();
    usual_epilogue = enter();

    a.land(pops);
    a.lea(a.rax, a.ptr[a.rsp - sizeof(Address)]);
    a.cmp(a.rax, a.qword[a.rdx + offsetof(ShadowEntry, slot)]);
    a.branch_to(Assembler::if_not_zero, to_context_switch_);
    a.mov(a.ecx, a.dword[a.rdx + offsetof(ShadowEntry, continuation)]);
    a.test(a.ecx, a.ecx);
    const PatchSite continues = a.branch_later(Assembler::if_not_zero);
    a.mov(a.ecx, a.dword[a.rdx + offsetof(ShadowEntry, call)]);
    require(a.ecx);
    a.mov(a.rdx, a.own(a.rcx + cached_return_of(0)));
    require(a.rdx);
    require_target();
    count();
    a.add(a.own(field::shadow_top), sizeof(ShadowEntry));
    shadow_epilogue = enter();

    a.land(continues);
    continuing_epilogue = enter_continuation();
    return start;
  }

  Address counted(Range& epilogue) {
    const Address start = begin();
    save();
    a.mov(a.rdx, a.rcx);
    load_code();
    a.mov(a.rcx, a.qword[a.rdx + offsetof(Link, target)]);
    a.mov(a.own(field::target), a.rcx);
    a.inc(a.qword[a.rdx + offsetof(Link, times_counted_early)]);
    epilogue = enter();
    return start;
  }

 private:
  Address begin_with_target() {
    const Address start = begin();
    a.mov(a.own(field::target), a.rcx);
    save();
    return start;
  }

  void require_target() {
    a.mov(a.rcx, a.own(field::target));
    a.cmp(a.rcx, a.qword[a.rdx + offsetof(Link, target)]);
    a.branch_to(Assembler::if_not_zero, to_context_switch_);
  }

  Address begin() {
    a.pad_to(Assembler::cache_line);
    return a.here();
  }

  void save() {
    a.spill(rax);
    a.spill(rdx);
    a.save_status_flags();
  }

  void restore() {
    a.restore_status_flags();
    for (const Register reg : {rax, rcx, rdx}) a.unspill(reg);
  }

  void require(const Xbyak::Reg& value) {
    a.test(value, value);
    a.branch_to(Assembler::if_zero, to_context_switch_);
  }

  void load_cached_link() {
    a.mov(a.rdx, a.own(field::context));
    a.mov(a.rdx, a.qword[a.rdx + offsetof(Context, pages)]);
    a.mov(a.eax, a.own_dword(field::slot));
    a.mov(a.ecx, a.eax);
    a.shr(a.ecx, std::countr_zero(format::slots_per_page));
    a.mov(a.ecx, a.dword[a.rdx + a.rcx * sizeof(Counter)]);
    require(a.ecx);
    a.and_(a.eax, format::slots_per_page - 1);
    a.mov(a.rdx, a.own(a.rcx + a.rax * sizeof(std::int64_t)));
    require(a.rdx);
  }

  void load_code() {
    a.cmp(a.rsp, a.own(field::hooked_return));
    a.branch_to(Assembler::if_zero, to_context_switch_);
    a.mov(a.rcx, a.qword[a.rdx + offsetof(Link, code)]);
    require(a.rcx);
    a.mov(a.own(field::code), a.rcx);
  }

  // Past the end of this code there is no way back to the context switch. It leaves the link's
  // counter in rcx.
  void count() {
    load_code();
    a.mov(a.ecx, a.dword[a.rdx + offsetof(Link, counter)]);
    a.mov(a.rax, a.own(a.rcx));
    a.inc(a.rax);
    a.test(a.al, FastDispatch::period - 1);
    a.branch_to(Assembler::if_zero, to_context_switch_);
    a.mov(a.own(a.rcx), a.rax);
  }

  Range take_and_push() {
    a.cmp(a.byte[a.rdx + offsetof(Link, pushes_shadow_entry)], 0);
    const PatchSite pushes = a.branch_later(Assembler::if_not_zero);
    count();
    const Address counted = a.here();
    const Range epilogue = enter();

    a.land(pushes);
    a.mov(a.rax, a.own(field::shadow_top));
    a.cmp(a.qword[a.rax + offsetof(ShadowEntry, slot)], a.rsp);
    a.branch_to(Assembler::if_not_above, to_context_switch_);  // that drops stale entries
    count();
    a.mov(a.rax, a.own(field::shadow_top));
    a.sub(a.rax, sizeof(ShadowEntry));
    a.mov(a.qword[a.rax + offsetof(ShadowEntry, slot)], a.rsp);
    a.mov(a.qword[a.rax + offsetof(ShadowEntry, call)], a.rcx);  // and no continuation
    a.mov(a.rcx, a.own(field::context));
    a.mov(a.qword[a.rax + offsetof(ShadowEntry, context)], a.rcx);
    a.mov(a.own(field::shadow_top), a.rax);
    a.jump_to(counted);
    return epilogue;
  }

  // No link is taken, so the context gains its heat here.
  Range enter_continuation() {
    a.cmp(a.rsp, a.own(field::hooked_return));
    a.branch_to(Assembler::if_zero, to_context_switch_);
    a.mov(a.rdx, a.own(field::context));
    a.mov(a.eax, a.dword[a.rdx + offsetof(Context, heat)]);
    a.inc(a.eax);
    a.cmp(a.dword[a.rdx + offsetof(Context, hot_at)], a.eax);
    a.branch_to(Assembler::if_not_above, to_context_switch_);
    a.mov(a.dword[a.rdx + offsetof(Context, heat)], a.eax);
    a.complete_address_in_rcx();
    a.mov(a.own(field::code), a.rcx);
    a.add(a.own(field::shadow_top), sizeof(ShadowEntry));

    const Address epilogue = a.here();
    a.cmp(a.own_byte(field::attention), 0);
    const PatchSite needs_attention = a.branch_later(Assembler::if_not_zero);
    restore();
    a.jmp(a.own(field::code));
    const Address end = a.here();

    a.land(needs_attention);
    a.sub(a.own(field::shadow_top), sizeof(ShadowEntry));
    a.jump_to(to_context_switch_);
    return {epilogue, end};
  }

  Range enter() {
    a.mov(a.rdx, a.qword[a.rdx + offsetof(Link, context)]);
    a.mov(a.own(field::context), a.rdx);

    const Address epilogue = a.here();
    a.cmp(a.own_byte(field::attention), 0);
    a.branch_to(Assembler::if_not_zero, to_stop_);
    restore();
    a.jmp(a.own(field::code));
    return {epilogue, a.here()};
  }

  Assembler& a;
  Address to_stop_ = 0;
  Address to_context_switch_ = 0;
};

}  // namespace

FastDispatch::FastDispatch(Assembler& code, Address context_switch) {
  FastDispatchEmitter emitter(code, context_switch);
  direct = emitter.direct(epilogues[0]);
  indirect = emitter.indirect(epilogues[1]);
  ret = emitter.ret(epilogues[2], epilogues[3], epilogues[4]);
  counted = emitter.counted(epilogues[5]);
}

}  // namespace eaves::engine
