#include "engine/signals/delivery.hpp"

#include <fmt/format.h>

#include "engine/core/safe_copy.hpp"
#include "engine/engine.hpp"
#include "engine/signals/actions.hpp"
#include "engine/signals/handler.hpp"
#include "engine/signals/termination.hpp"

namespace eaves::engine {
namespace {

using capture::Origin;

// The kernel's struct rt_sigframe.
struct Frame {
  Address restorer;
  std::uint64_t flags;
  Address link;
  stack_t stack;
  mcontext_t machine;
  SignalSet mask;
  siginfo_t info;
};

// The arithmetic, direction and alignment-check flags.
constexpr std::uint64_t restorable_flags = 0x40cd5;

CaughtSignal fault(int signal, int code, Address address) {
  CaughtSignal caught{.is_fault = true};
  caught.info.si_signo = signal;
  caught.info.si_code = code;
  caught.info.si_addr = pointer_to(address);
  return caught;
}

Frame frame_for(const Thread& thread, const CaughtSignal& caught, const SignalAction& action) {
  constexpr std::uint64_t xstate_and_strict_ss = 7;
  constexpr std::uint64_t user_segments = 0x002b'0000'0000'0033;  // ss, fs, gs and cs
  Frame frame{action.restorer, xstate_and_strict_ss, 0, describe_alternate_stack(thread)};
  frame.stack.ss_flags &= ~SS_ONSTACK;
  for (const Register reg : all_registers)
    saved_word(frame.machine, context_slot[reg]) = thread.regs[reg];
  saved_word(frame.machine, REG_RIP) = thread.target;
  saved_word(frame.machine, REG_EFL) =
      thread.flags | (caught.is_fault && caught.info.si_signo != SIGTRAP ? resume_flag : 0);
  saved_word(frame.machine, REG_CSGSFS) = user_segments;
  saved_word(frame.machine, REG_ERR) = caught.error_code;
  saved_word(frame.machine, REG_TRAPNO) = caught.trap_number;
  saved_word(frame.machine, REG_OLDMASK) = thread.signals.mask;
  saved_word(frame.machine, REG_CR2) = caught.fault_address;
  frame.mask = thread.signals.mask;
  frame.info = caught.info;
  return frame;
}

// Returns the frame's address, or nothing if the stack has no room for it.
std::optional<Address> push_frame(const Thread& thread, Frame frame, const SignalAction& action) {
  const SignalState& signals = thread.signals;
  const stack_t& alternate = signals.alternate_stack;
  const bool is_nested = signals.runs_on_alternate_stack(thread.regs[rsp]);
  const bool switches = (action.flags & SA_ONSTACK) != 0 && alternate.ss_size != 0 && !is_nested;
  const Address top =
      switches ? word(alternate.ss_sp) + alternate.ss_size : thread.regs[rsp] - red_zone_bytes;

  VectorImage vectors;
  thread.vectors.to_frame(vectors);
  const Address vectors_at = align_down(top - vectors.size, alignof(VectorImage));
  const Address frame_at = align_down(vectors_at - sizeof frame, 16) - sizeof(Address);
  frame.machine.fpregs = pointer_to<_libc_fpstate>(vectors_at);
  if (((switches || is_nested) && !signals.on_alternate_stack(frame_at)) ||
      (action.flags & SignalAction::has_restorer) == 0 ||
      !safe_copy(frame.machine.fpregs, vectors.bytes.data(), vectors.size) ||
      !safe_write(frame_at, frame))
    return std::nullopt;
  return frame_at;
}

// A handler gets two shadow-stack entries. The newer takes its return to the restorer, and the
// older takes the restorer's rt_sigreturn back to the context that was interrupted.
void enter_handler(Engine& engine, Thread& thread, int signal, const SignalAction& action,
                   Address frame_at) {
  const capture::Zone* zone = thread.context->zone;
  const auto root_at = [&](Address address) {
    Routine* routine = engine.routines.at(address);
    return routine != nullptr ? &engine.contexts.root(*routine, Origin::signal, zone)
                              : thread.context;
  };
  const Address context_at = frame_at + sizeof frame_at;
  *--thread.shadow_top = {context_at, thread.context};
  *--thread.shadow_top = {frame_at, root_at(action.restorer)};
  thread.context = root_at(action.handler);
  thread.go(Move::beginning(), action.handler);

  thread.regs[rsp] = frame_at;
  thread.regs[rdi] = signal;
  thread.regs[rsi] = frame_at + offsetof(Frame, info);
  thread.regs[rdx] = context_at;
  thread.regs[rax] = 0;
  thread.flags &= ~direction_flag;
  thread.vectors.reset();

  SignalState& signals = thread.signals;
  signals.mask = (signals.current_mask() | action.mask |
                  ((action.flags & SA_NODEFER) != 0 ? 0 : signal_bit(signal))) &
                 ~unblockable_set;
  if ((signals.alternate_stack.ss_flags & auto_disarm) != 0)
    signals.alternate_stack = {.ss_flags = SS_DISABLE};
  if ((action.flags & SA_RESETHAND) != 0)
    set_action(engine, thread, signal,
               {SignalAction::by_default, action.flags, action.restorer, action.mask});
}

// Returns 0, or the number of a signal that must end the process instead.
int try_to_deliver(Engine& engine, Thread& thread, const CaughtSignal& caught) {
  const int signal = caught.info.si_signo;
  const SignalAction action = thread.process->actions[signal];
  const bool is_blocked = (thread.signals.current_mask() & signal_bit(signal)) != 0;
  if (caught.is_fault && (is_blocked || action.handler == SignalAction::ignore)) return signal;
  if (action.handler == SignalAction::ignore) return 0;
  if (action.handler == SignalAction::by_default)
    return ends_process_by_default(signal) ? signal : 0;

  const auto frame_at = push_frame(thread, frame_for(thread, caught, action), action);
  if (!frame_at)
    return signal == SIGSEGV ? signal
                             : try_to_deliver(engine, thread, fault(SIGSEGV, SI_KERNEL, 0));
  enter_handler(engine, thread, signal, action, *frame_at);
  return 0;
}

void catch_fault(Thread& thread, const CaughtSignal& fault) {
  const SignalSet all_others = ~reserved_set;
  system_call(SYS_rt_sigprocmask, SIG_SETMASK, &all_others, nullptr, sizeof all_others);
  if (!thread.signals.caught) thread.signals.caught = fault;
  thread.move = Move::after_stop();
}

}  // namespace

void deliver(Engine& engine, Thread& thread) {
  std::unique_lock locked(engine.lock);
  const int fatal = try_to_deliver(engine, thread, *thread.signals.caught);
  locked.unlock();
  if (fatal != 0) die_of(engine, thread, fatal);
  block_all_signals();
  thread.signals.waiting_mask.reset();
  thread.signals.caught.reset();
  apply_mask(thread);
}

void catch_fetch_fault(Engine& engine, Thread& thread) {
  constexpr std::uint64_t invalid_opcode = 6;
  constexpr std::uint64_t page_fault = 14;
  constexpr std::uint64_t user_fetch = 0x14;
  const Address target = thread.target;
  const Address limit = engine.routines.code_limit(target);
  if (limit - target >= ZYDIS_MAX_INSTRUCTION_LENGTH) {
    const std::span bytes(pointer_to(target), ZYDIS_MAX_INSTRUCTION_LENGTH);
    if (engine.unsupported.insert(target).second)
      engine.journal.note(fmt::format(
          "Eaves cannot run the instruction at {:#x} (bytes {:02x}), so the program got SIGILL.",
          target, fmt::join(bytes, " ")));
    CaughtSignal illegal = fault(SIGILL, ILL_ILLOPN, target);
    illegal.trap_number = invalid_opcode;
    return catch_fault(thread, illegal);
  }
  const bool is_mapped = !failed(system_call(SYS_msync, align_down(limit), page_bytes, MS_ASYNC));
  CaughtSignal segv = fault(SIGSEGV, is_mapped ? SEGV_ACCERR : SEGV_MAPERR, limit);
  segv.trap_number = page_fault;
  segv.error_code = user_fetch | (is_mapped ? 1 : 0);
  segv.fault_address = limit;
  catch_fault(thread, segv);
}

bool return_from_handler(Engine& engine, Thread& thread) {
  const Address context_at = thread.regs[rsp];
  Frame frame{};
  VectorImage vectors;
  constexpr std::size_t legacy_bytes = 512;
  const auto read_vectors = [&] {
    const void* saved = frame.machine.fpregs;
    if (!safe_copy(vectors.bytes.data(), saved, legacy_bytes)) return false;
    vectors.size = VectorState::size_in_frame(vectors);
    return safe_copy(vectors.bytes.data(), saved, vectors.size);
  };
  if (!safe_copy(&frame.flags, pointer_to(context_at), offsetof(Frame, info) - sizeof(Address)) ||
      (frame.machine.fpregs != nullptr && !read_vectors())) {
    catch_fault(thread, fault(SIGSEGV, SI_KERNEL, 0));
    deliver(engine, thread);
    return true;
  }
  if (!change_mask(engine, thread, frame.mask)) return false;

  if (const Locked locked(engine.lock); frame.machine.fpregs != nullptr)
    thread.vectors.from_frame(vectors);
  else
    thread.vectors.reset();
  for (const Register reg : all_registers)
    thread.regs[reg] = saved_word(frame.machine, context_slot[reg]);
  thread.flags =
      (thread.flags & ~restorable_flags) | (saved_word(frame.machine, REG_EFL) & restorable_flags);
  set_alternate_stack(thread, frame.stack);

  while (thread.shadow_top->slot < context_at) ++thread.shadow_top;
  if (thread.shadow_top->slot == context_at) thread.context = thread.shadow_top++->context;
  thread.go(Move::after_stop(), saved_word(frame.machine, REG_RIP));
  return true;
}

}  // namespace eaves::engine
