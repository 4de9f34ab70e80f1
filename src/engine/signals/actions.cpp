#include "engine/signals/actions.hpp"

#include <cerrno>

#include "engine/core/safe_copy.hpp"
#include "engine/engine.hpp"

namespace eaves::engine {
namespace {

constexpr SignalSet everything = ~SignalSet{0};

void set_kernel_action(int signal, const SignalAction& action) {
  system_call(SYS_rt_sigaction, signal, &action, nullptr, sizeof(SignalSet));
}

SystemCall mask_call(const SignalSet& mask) {
  return {SYS_rt_sigprocmask, {SIG_SETMASK, word(&mask), 0, sizeof mask}};
}

// The engine also catches signals that end the process, to make the counts exact first.
void mirror_action(const Engine& engine, int signal, const SignalAction& action) {
  constexpr std::uint64_t passed_on = SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT;
  const bool has_handler = action.handler > SignalAction::ignore;
  if (!is_reserved(signal) && !has_handler &&
      (action.handler == SignalAction::ignore || !ends_process_by_default(signal)))
    return set_kernel_action(signal, {action.handler, action.flags & passed_on});
  const std::uint64_t flags = has_handler ? action.flags & passed_on : SA_RESTART;
  // SIGBUS stays unblocked in the handler, since writing a time sample raises it on a full disk.
  set_kernel_action(signal, {engine.stubs().signal_handler,
                             flags | SA_SIGINFO | SA_ONSTACK | SignalAction::has_restorer,
                             engine.stubs().signal_return, ~signal_bit(SIGBUS)});
}

// Raises the thread's held signals again, except those in `kept`.
void raise_held_signals(Thread& thread, SignalSet kept) {
  for (std::optional<siginfo_t>& held : thread.signals.held) {
    if (!held || (kept & signal_bit(held->si_signo)) != 0) continue;
    const siginfo_t info = *std::exchange(held, std::nullopt);
    system_call(SYS_rt_tgsigqueueinfo, thread.pid, thread.tid, info.si_signo, &info);
  }
}

}  // namespace

bool ends_process_by_default(int signal) {
  constexpr SignalSet harmless = signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) |
                                 signal_bit(SIGWINCH) | signal_bit(SIGTSTP) | signal_bit(SIGTTIN) |
                                 signal_bit(SIGTTOU) | signal_bit(SIGSTOP);
  return (harmless & signal_bit(signal)) == 0;
}

void take_over_signals(const Engine& engine, Thread& thread) {
  system_call(SYS_rt_sigprocmask, SIG_SETMASK, &everything, &thread.signals.mask,
              sizeof(SignalSet));
  for (int signal = 1; signal <= last_signal; ++signal) {
    SignalAction& action = thread.process->actions[signal];
    system_call(SYS_rt_sigaction, signal, nullptr, &action, sizeof(SignalSet));
    // Setting an action that ignores a signal would discard it if it is pending.
    if (ends_process_by_default(signal) &&
        (action.handler != SignalAction::ignore || is_reserved(signal)))
      mirror_action(engine, signal, action);
  }
}

void use_own_signal_stack(Thread& thread) {
  const Address top = word(&thread) - Layout::stack_bytes;
  const stack_t stack{pointer_to(top - Layout::signal_stack_bytes), 0, Layout::signal_stack_bytes};
  system_call(SYS_sigaltstack, &stack, nullptr);
}

bool hand_back_signals(const Engine& engine, Thread& thread) {
  const SystemCall call = mask_call(thread.signals.mask);
  if (engine.stubs().system_call(&call) == Stubs::abandoned) return false;
  for (const int signal : reserved_signals)
    if (thread.process->actions[signal].handler == SignalAction::ignore)
      set_kernel_action(signal, {SignalAction::ignore});
  return true;
}

void reclaim_signals(const Engine& engine, Thread& thread) {
  for (const int signal : reserved_signals)
    mirror_action(engine, signal, thread.process->actions[signal]);
  unblock_reserved_signals();
}

void set_action(const Engine& engine, Thread& thread, int signal, const SignalAction& action) {
  thread.process->actions[signal] = action;
  mirror_action(engine, signal, action);
}

void restore_default_action(int signal) { set_kernel_action(signal, {}); }

void block_all_signals() { mask_call(everything)(); }

void unblock_reserved_signals() {
  system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &reserved_set, nullptr, sizeof(SignalSet));
}

bool show_held_signals(Thread& thread) {
  SignalSet held = 0;
  for (const std::optional<siginfo_t>& info : thread.signals.held)
    if (info) held |= signal_bit(info->si_signo);
  if (held == 0) return false;
  system_call(SYS_rt_sigprocmask, SIG_BLOCK, &held, nullptr, sizeof held);
  raise_held_signals(thread, 0);
  return true;
}

void apply_mask(Thread& thread) {
  const SignalSet mask = thread.signals.mask & ~reserved_set;
  mask_call(mask)();
  raise_held_signals(thread, thread.signals.mask);
}

bool change_mask(const Engine& engine, Thread& thread, SignalSet mask) {
  const SignalSet kernel_mask = mask & ~reserved_set;
  const SystemCall call = mask_call(kernel_mask);
  if (engine.stubs().system_call(&call) == Stubs::abandoned) return false;
  thread.signals.mask = mask & ~unblockable_set;
  raise_held_signals(thread, thread.signals.mask);
  return true;
}

stack_t describe_alternate_stack(const Thread& thread) {
  stack_t stack = thread.signals.alternate_stack;
  if (thread.signals.runs_on_alternate_stack(thread.regs[rsp])) stack.ss_flags |= SS_ONSTACK;
  return stack;
}

std::int64_t set_alternate_stack(Thread& thread, const stack_t& stack) {
  constexpr std::size_t smallest = 2048;  // the kernel's MINSIGSTKSZ
  if (thread.signals.runs_on_alternate_stack(thread.regs[rsp])) return -EPERM;
  const int mode = stack.ss_flags & ~auto_disarm;
  if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE) return -EINVAL;
  if (mode != SS_DISABLE && stack.ss_size < smallest) return -ENOMEM;
  thread.signals.alternate_stack =
      mode == SS_DISABLE ? stack_t{.ss_flags = stack.ss_flags}
                         : stack_t{stack.ss_sp, stack.ss_flags & auto_disarm, stack.ss_size};
  return 0;
}

std::int64_t sys_sigaction(Engine& engine, Thread& thread, const SystemCall& call) {
  constexpr std::uint64_t expose_tag_bits = 0x800;
  constexpr std::uint64_t known_flags = SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK |
                                        SA_RESTART | SA_NODEFER | SA_RESETHAND | expose_tag_bits |
                                        SignalAction::has_restorer;
  const auto signal = static_cast<int>(call.args[0]);
  const Address wanted_at = call.args[1];
  const Address old_at = call.args[2];
  if (call.args[3] != sizeof(SignalSet)) return -EINVAL;
  SignalAction wanted{};
  if (wanted_at != 0 && !safe_read(wanted, wanted_at)) return -EFAULT;
  if (signal < 1 || signal > last_signal ||
      (wanted_at != 0 && (unblockable_set & signal_bit(signal)) != 0))
    return -EINVAL;

  const Locked locked(engine.lock);
  // A signal that has been caught already must be delivered under the old action first.
  if (thread.signals.caught) return Stubs::abandoned;
  const SignalAction old = thread.process->actions[signal];
  wanted.flags &= known_flags;
  wanted.mask &= ~unblockable_set;
  if (wanted_at != 0) set_action(engine, thread, signal, wanted);
  return old_at == 0 || safe_write(old_at, old) ? 0 : -EFAULT;
}

std::int64_t sys_sigprocmask(const Engine& engine, Thread& thread, const SystemCall& call) {
  const auto how = static_cast<int>(call.args[0]);
  const Address set_at = call.args[1];
  const Address old_at = call.args[2];
  if (call.args[3] != sizeof(SignalSet)) return -EINVAL;
  const SignalSet old = thread.signals.mask;
  if (set_at != 0) {
    SignalSet set = 0;
    if (!safe_read(set, set_at)) return -EFAULT;
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return -EINVAL;
    const SignalSet mask = how == SIG_BLOCK ? old | set : how == SIG_UNBLOCK ? old & ~set : set;
    if (mask != old && !change_mask(engine, thread, mask)) return Stubs::abandoned;
  }
  return old_at == 0 || safe_write(old_at, old) ? 0 : -EFAULT;
}

std::int64_t sys_sigaltstack(Thread& thread, const SystemCall& call) {
  const stack_t old = describe_alternate_stack(thread);
  if (call.args[0] != 0) {
    stack_t wanted{};
    if (!safe_read(wanted, call.args[0])) return -EFAULT;
    if (const std::int64_t error = set_alternate_stack(thread, wanted)) return error;
  }
  return call.args[1] == 0 || safe_write(call.args[1], old) ? 0 : -EFAULT;
}

}  // namespace eaves::engine
