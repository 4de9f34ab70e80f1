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
    epilogue = take();
    return start;
  }

  Address indirect(Range& epilogue) {
    return checked(&FastDispatchEmitter::load_cached_link, epilogue);
  }
  Address ret(Range& epilogue) {
    return checked(&FastDispatchEmitter::load_usual_return, epilogue);
  }

 private:
  // Emits an entry point that takes the link only if it leads to the target in rcx.
  Address checked(void (FastDispatchEmitter::*load_link)(), Range& epilogue) {
    const Address start = begin();
    a.mov(a.own(field::target), a.rcx);
    save();
    (this->*load_link)();
    a.mov(a.rcx, a.own(field::target));
    a.cmp(a.rcx, a.qword[a.rdx + offsetof(Link, target)]);
    a.branch_to(Assembler::if_not_zero, to_context_switch_);
    epilogue = take();
    return start;
  }

  Address begin() {
    a.pad_to(Assembler::cache_line);
    return a.here();
  }

  void save() {
    a.spill(rax);
    a.spill(rdx);
    a.lahf();
    a.seto(a.al);
    a.mov(a.own(field::flags), a.rax);
  }

  void restore() {
    a.mov(a.rax, a.own(field::flags));
    a.add(a.al, INT8_MAX);  // sets the overflow flag if seto found it set
    a.sahf();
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

  void load_usual_return() {
    a.mov(a.rdx, a.own(field::shadow_top));
    a.cmp(a.rsp, a.qword[a.rdx + offsetof(ShadowEntry, slot)]);
    a.branch_to(Assembler::if_above, to_context_switch_);  // the return pops the shadow stack
    a.mov(a.rdx, a.own(field::context));
    a.mov(a.rdx, a.qword[a.rdx + offsetof(Context, usual_return)]);
    require(a.rdx);
  }

  Range take() {
    a.cmp(a.rsp, a.own(field::hooked_return));
    a.branch_to(Assembler::if_zero, to_context_switch_);
    a.mov(a.rcx, a.qword[a.rdx + offsetof(Link, code)]);
    require(a.rcx);
    a.mov(a.own(field::code), a.rcx);
    a.mov(a.ecx, a.dword[a.rdx + offsetof(Link, counter)]);
    a.mov(a.rax, a.own(a.rcx));
    a.inc(a.rax);
    a.test(a.al, FastDispatch::period - 1);
    a.branch_to(Assembler::if_zero, to_context_switch_);
    a.mov(a.own(a.rcx), a.rax);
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
  ret = emitter.ret(epilogues[2]);
}

}  // namespace eaves::engine
