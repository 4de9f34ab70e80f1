#include "engine/system/calls.hpp"

#include <asm/prctl.h>

#include <cerrno>

#include "engine/core/safe_copy.hpp"
#include "engine/engine.hpp"
#include "engine/signals/actions.hpp"
#include "engine/signals/delivery.hpp"
#include "engine/system/exec.hpp"
#include "engine/system/memory.hpp"
#include "engine/system/memory_file.hpp"
#include "engine/system/own_path.hpp"
#include "engine/system/process.hpp"
#include "engine/system/seccomp.hpp"

namespace eaves::engine {
namespace {

// No sleep is this short, so a quicker call is spared the second reading of the CPU clock.
constexpr std::int64_t shortest_wait_ns = 5'000;

bool never_waits(const SystemCall& call) {
  switch (call.number) {
    case SYS_futex: return (call.args[1] & FUTEX_CMD_MASK) == FUTEX_WAKE;
    case SYS_poll: return static_cast<int>(call.args[2]) == 0;
    case SYS_epoll_wait: return static_cast<int>(call.args[3]) == 0;
    case SYS_clock_gettime:
    case SYS_getpid:
    case SYS_getppid:
    case SYS_getrusage:
    case SYS_gettid:
    case SYS_lseek:
    case SYS_mmap:
    case SYS_mremap:
    case SYS_munmap:
    case SYS_sched_yield: return true;
    default: return false;
  }
}

// Makes a call that waits under a signal mask of its own, which is at `mask_at`.
std::int64_t wait_with_mask(Engine& engine, Thread& thread, const SystemCall& call,
                            Address mask_at) {
  if (SignalSet mask = 0; mask_at != 0 && safe_read(mask, mask_at))
    thread.signals.waiting_mask = mask;
  const std::int64_t result = pass_on(engine, thread, call);
  if (result != -EINTR || !thread.signals.caught) thread.signals.waiting_mask.reset();
  return result;
}

std::int64_t sys_arch_prctl(Thread& thread, const SystemCall& call) {
  constexpr Address user_space_end = (Address{1} << 47) - page_bytes;
  constexpr std::uint64_t shadow_stack_calls = 0x5000;
  const auto code = static_cast<int>(call.args[0]);
  std::uint64_t& base =
      code == ARCH_SET_FS || code == ARCH_GET_FS ? thread.fs_base : thread.gs_base;
  if (code == ARCH_GET_FS || code == ARCH_GET_GS)
    return safe_write(call.args[1], base) ? 0 : -EFAULT;
  if (code == ARCH_SET_FS || code == ARCH_SET_GS) {
    if (call.args[1] >= user_space_end) return -EPERM;
    base = call.args[1];
    return 0;
  }
  // Translated calls and returns would not match the processor's shadow stack (CET).
  return (code & ~0xff) == shadow_stack_calls ? -EINVAL : call();
}

// The result of getrlimit, setrlimit or prlimit, if it is about a limit that the engine keeps.
std::optional<std::int64_t> answer_for_limit(Engine& engine, Thread& thread,
                                             const SystemCall& call) {
  std::array args = call.args;  // as prlimit takes them
  if (call.number == SYS_getrlimit) args = {0, call.args[0], 0, call.args[1]};
  if (call.number == SYS_setrlimit) args = {0, call.args[0], call.args[1], 0};
  const auto pid = static_cast<std::int32_t>(args[0]);
  const auto resource = static_cast<int>(args[1]);
  const Address wanted_at = args[2];
  const Address old_at = args[3];
  if (!Limits::manages(resource) || (pid != 0 && pid != thread.pid && pid != thread.tid) ||
      (wanted_at == 0 && old_at == 0))
    return std::nullopt;

  rlimit wanted{};
  if (wanted_at != 0 && !safe_read(wanted, wanted_at)) return -EFAULT;
  const Locked locked(engine.lock);
  Limits& limits = thread.process->limits;
  const rlimit old = limits.get(resource);
  if (const std::int64_t error = wanted_at != 0 ? limits.set(resource, wanted) : 0) return error;
  return old_at == 0 || safe_write(old_at, old) ? 0 : -EFAULT;
}

std::int64_t perform(Engine& engine, Thread& thread, const SystemCall& call) {
  const auto& args = call.args;
  switch (call.number) {
    case SYS_brk:
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_mremap:
    case SYS_shmat:
    case SYS_shmdt: return change_memory(engine, thread, call);
    case SYS_madvise: forget_discarded_code(engine, call); break;

    case SYS_rt_sigaction: return sys_sigaction(engine, thread, call);
    case SYS_rt_sigprocmask: return sys_sigprocmask(engine, thread, call);
    case SYS_sigaltstack: return sys_sigaltstack(thread, call);
    case SYS_rt_sigsuspend: return wait_with_mask(engine, thread, call, args[0]);
    case SYS_ppoll: return wait_with_mask(engine, thread, call, args[3]);
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2: return wait_with_mask(engine, thread, call, args[4]);
    case SYS_pselect6: {
      Address mask_at = 0;
      const bool has_mask = args[5] != 0 && safe_read(mask_at, args[5]);
      return wait_with_mask(engine, thread, call, has_mask ? mask_at : 0);
    }

    case SYS_fork:
    case SYS_vfork:
    case SYS_clone:
    case SYS_clone3: return sys_clone(engine, thread, call);
    case SYS_execve:
    case SYS_execveat: return sys_exec(engine, thread, call);
    case SYS_exit: exit_thread(engine, thread, static_cast<int>(args[0]));
    case SYS_exit_group: exit_process(engine, thread, static_cast<int>(args[0]));

    case SYS_write:
      if (engine.clients.ask(&Client::take_request, thread, &call)) return -EBADF;
      break;

    case SYS_getrlimit:
    case SYS_setrlimit:
    case SYS_prlimit64:
      if (const auto result = answer_for_limit(engine, thread, call)) return *result;
      break;
    case SYS_prctl:
    case SYS_seccomp:
      if (const auto result = answer_for_seccomp(engine, thread, call)) return *result;
      break;

    case SYS_arch_prctl: return sys_arch_prctl(thread, call);
    // The kernel would look for a critical section at the program's addresses, not the cache's.
    case SYS_rseq: return -ENOSYS;
    default:
      if (const auto result = answer_for_own_path(engine, thread, call)) return *result;
  }
  return pass_on(engine, thread, call);
}

}  // namespace

std::int64_t pass_on(Engine& engine, Thread& thread, const SystemCall& call) {
  const bool may_wait = !never_waits(call);
  // A signal makes poll() fail even if it does not wait.
  const bool is_interruptible = may_wait || call.number == SYS_poll;
  if (is_interruptible) thread.times.begin_call();
  const std::int64_t cpu_before = may_wait ? now_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
  const std::int64_t wall_before = may_wait ? now_ns(CLOCK_MONOTONIC) : 0;
  const bool has_held = show_held_signals(thread);
  thread.at_safe_point = true;
  thread.system_call_at = thread.move.from;
  const std::int64_t result = engine.stubs().system_call(&call);
  thread.system_call_at = 0;
  if (has_held) unblock_reserved_signals();
  if (const std::int64_t wall_ns = may_wait ? now_ns(CLOCK_MONOTONIC) - wall_before : 0;
      wall_ns > shortest_wait_ns) {
    const std::int64_t wait_ns = wall_ns - (now_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
    if (wait_ns > 0) thread.times.add_wait(thread.context->id, thread.move.from, wait_ns);
  }
  if (is_interruptible)
    thread.times.end_call([&] {
      Client::Tick tick;
      engine.clients.notify(&Client::tick, thread, tick);
      if (tick.is_sample) thread.times.sample_call(thread.context->id, thread.move.from);
    });
  if (may_wait && engine.clients.ask(&Client::time_recorded, thread, *thread.context))
    thread.attention = true;
  engine.threads.leave_safe_point(thread);
  return result;
}

void set_result(Thread& thread, std::int64_t result) {
  thread.regs[rax] = result;
  thread.regs[rcx] = thread.target;
  thread.regs[r11] = thread.flags;
}

bool make_system_call(Engine& engine, Thread& thread) {
  const Registers& regs = thread.regs;
  const SystemCall call{static_cast<std::uint32_t>(regs[rax]),
                        {regs[rdi], regs[rsi], regs[rdx], regs[r10], regs[r8], regs[r9]}};
  if (const Screening screening = screen(engine, thread, call); screening != Screening::allowed)
    return screening == Screening::refused;
  if (call.number == SYS_rt_sigreturn) return return_from_handler(engine, thread);
  engine.write_protection.release_arguments(thread, call);
  std::int64_t result = perform(engine, thread, call);
  if (result == -EFAULT && engine.write_protection.release_all(thread))
    result = perform(engine, thread, call);
  if (!failed(result)) check_memory_file(engine, thread, call, result);
  if (result != Stubs::abandoned) set_result(thread, result);
  return result != Stubs::abandoned;
}

}  // namespace eaves::engine
