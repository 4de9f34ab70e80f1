#include "engine/system/seccomp.hpp"

#include <fmt/core.h>
#include <linux/audit.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>
#include <sstream>

#include "engine/core/safe_copy.hpp"
#include "engine/engine.hpp"
#include "engine/signals/actions.hpp"
#include "engine/signals/termination.hpp"
#include "engine/system/bpf.hpp"
#include "engine/system/calls.hpp"
#include "engine/system/process.hpp"

namespace eaves::engine {

// Filters are never changed or freed, so any thread may read them without a lock.
struct SeccompFilter {
  const SeccompFilter* older = nullptr;
  std::uint64_t call_number = 0;  // prctl or seccomp: older filters may forbid the other
  BpfProgram program;             // empty for strict mode
  BpfProgram enforcing;           // without the actions that the stand-in serves
  std::uint32_t depth = 1;
};

namespace {

// Whether the action is to let the call go on to a listener, a tracer, the log or the kernel.
bool lets_call_on(std::uint32_t verdict) {
  const std::uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
  return action == SECCOMP_RET_USER_NOTIF || action == SECCOMP_RET_TRACE ||
         action == SECCOMP_RET_LOG || action == SECCOMP_RET_ALLOW;
}

// `program` with ALLOW in place of each return that `is_replaced` picks.
template <typename Predicate>
BpfProgram allowing(BpfProgram program, Predicate is_replaced) {
  for (sock_filter& step : program) {
    const bool is_constant = BPF_RVAL(step.code) == BPF_K;
    if (BPF_CLASS(step.code) == BPF_RET && is_replaced(is_constant && lets_call_on(step.k)))
      step = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  }
  return program;
}

const SeccompFilter* add_filter(const SeccompFilter* older, std::uint64_t call_number,
                                const BpfProgram& program) {
  return new SeccompFilter{older, call_number, program,
                           allowing(program, [](bool lets_on) { return lets_on; }),
                           older != nullptr ? older->depth + 1 : 1};
}

// The engine does not see calls by `int 0x80`, so the original judges those, if there is room.
BpfProgram stand_in_for(const BpfProgram& original) {
  BpfProgram lenient = allowing(original, [](bool lets_on) { return !lets_on; });
  BpfProgram both{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 2, 0),
                  BPF_STMT(BPF_LD | BPF_IMM, 0),
                  BPF_STMT(BPF_JMP | BPF_JA, static_cast<std::uint32_t>(lenient.size() + 1)),
                  BPF_STMT(BPF_LD | BPF_IMM, 0)};
  both.insert(both.end(), lenient.begin(), lenient.end());
  both.insert(both.end(), original.begin(), original.end());
  return both.size() <= BPF_MAXINSNS ? both : lenient;
}

std::int64_t install_in_kernel(SystemCall call, const BpfProgram& program) {
  const sock_fprog header{static_cast<std::uint16_t>(program.size()),
                          const_cast<sock_filter*>(program.data())};
  call.args[2] = word(&header);
  return call();
}

std::int64_t enter_filter_mode(Engine& engine, Thread& thread, const SystemCall& call) {
  sock_fprog header{};
  // The kernel refuses such a request, and chooses the error.
  if (!safe_read(header, call.args[2]) || header.len == 0 || header.len > BPF_MAXINSNS)
    return call();
  const Locked locked(engine.lock);
  BpfProgram program(header.len);
  if (!safe_copy(program.data(), header.filter, program.size() * sizeof(sock_filter)))
    return call();

  const std::uint64_t flags = call.number == SYS_seccomp ? call.args[1] : 0;
  const std::int64_t result = install_in_kernel(call, stand_in_for(program));
  // Any other positive result is a thread that could not be synchronised.
  if (result < 0 || (result > 0 && (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER) == 0)) return result;
  thread.seccomp_filter = add_filter(filter_of(thread), call.number, program);
  if ((flags & SECCOMP_FILTER_FLAG_TSYNC) != 0)
    thread.process->seccomp_filter = thread.seccomp_filter;
  return result;
}

std::int64_t enter_strict_mode(Engine& engine, Thread& thread) {
  if (system_call(SYS_prctl, PR_GET_SECCOMP) != SECCOMP_MODE_DISABLED) return -EINVAL;
  const Locked locked(engine.lock);
  thread.seccomp_filter = add_filter(nullptr, 0, {});
  return 0;
}

// The verdict with the lowest action wins, and among equal ones that of the newest filter.
std::uint32_t verdict_on(const SeccompFilter* filter, const seccomp_data& call) {
  const auto rank = [](std::uint32_t verdict) {
    return static_cast<std::int32_t>(verdict & SECCOMP_RET_ACTION_FULL);
  };
  std::uint32_t verdict = SECCOMP_RET_ALLOW;
  for (; filter != nullptr; filter = filter->older)
    if (const std::uint32_t own = run_bpf(filter->program, call); rank(own) < rank(verdict))
      verdict = own;
  return verdict;
}

[[noreturn]] void kill_thread(Engine& engine, Thread& thread, int signal) {
  if (thread.process->threads == 1) die_of(engine, thread, signal);
  exit_thread(engine, thread, 0);
}

// Leaves the thread as the signal handler would after catching SIGSYS.
Screening raise_sigsys(Thread& thread, const seccomp_data& call, int data) {
  constexpr int by_seccomp = 1;  // SYS_SECCOMP
  block_all_signals();
  const bool is_free = !thread.signals.caught;
  if (is_free) {
    siginfo_t& info = thread.signals.caught.emplace(CaughtSignal{.is_fault = true}).info;
    info.si_signo = SIGSYS;
    info.si_code = by_seccomp;
    info.si_errno = data;
    info.si_call_addr = pointer_to(call.instruction_pointer);
    info.si_syscall = call.nr;
    info.si_arch = call.arch;
    thread.attention = true;
    set_result(thread, call.nr);
  }
  unblock_reserved_signals();
  return is_free ? Screening::refused : Screening::postponed;
}

}  // namespace

std::optional<std::int64_t> answer_for_seccomp(Engine& engine, Thread& thread,
                                               const SystemCall& call) {
  const auto operation = static_cast<std::uint32_t>(call.args[0]);
  const bool is_prctl = call.number == SYS_prctl;
  if (is_prctl && operation != PR_SET_SECCOMP) return std::nullopt;
  if (is_prctl ? call.args[1] == SECCOMP_MODE_FILTER : operation == SECCOMP_SET_MODE_FILTER)
    return enter_filter_mode(engine, thread, call);
  if (is_prctl ? call.args[1] == SECCOMP_MODE_STRICT
               : operation == SECCOMP_SET_MODE_STRICT &&
                     static_cast<std::uint32_t>(call.args[1]) == 0 && call.args[2] == 0)
    return enter_strict_mode(engine, thread);
  return std::nullopt;
}

// A filter for all threads extends each thread's own chain, so the longer chain contains the other.
const SeccompFilter* filter_of(const Thread& thread) {
  const SeccompFilter* own = thread.seccomp_filter;
  const SeccompFilter* common = thread.process->seccomp_filter;
  return own == nullptr || (common != nullptr && common->depth > own->depth) ? common : own;
}

Screening screen(Engine& engine, Thread& thread, const SystemCall& call) {
  const SeccompFilter* filter = filter_of(thread);
  if (filter == nullptr) return Screening::allowed;
  if (filter->program.empty()) {
    constexpr std::array<std::uint64_t, 4> strict{SYS_read, SYS_write, SYS_exit, SYS_rt_sigreturn};
    if (std::ranges::count(strict, call.number) == 0) kill_thread(engine, thread, SIGKILL);
    return Screening::allowed;
  }

  seccomp_data data{static_cast<int>(call.number), AUDIT_ARCH_X86_64, thread.target};
  std::ranges::copy(call.args, data.args);
  const std::uint32_t verdict = verdict_on(filter, data);
  if (lets_call_on(verdict)) return Screening::allowed;
  constexpr int highest_errno = 4095;
  const auto value = static_cast<int>(verdict & SECCOMP_RET_DATA);
  switch (verdict & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ERRNO:
      set_result(thread, -std::min(value, highest_errno));
      return Screening::refused;
    case SECCOMP_RET_TRAP: return raise_sigsys(thread, data, value);
    case SECCOMP_RET_KILL_THREAD: kill_thread(engine, thread, SIGSYS);
    default: die_of(engine, thread, SIGSYS);
  }
}

// Each filter becomes one line, the oldest first.
std::string pack_filters(const Thread& thread) {
  std::string packed;
  for (const SeccompFilter* filter = filter_of(thread); filter != nullptr; filter = filter->older) {
    std::string line = fmt::format("{:x}", filter->call_number);
    for (const sock_filter& step : filter->program)
      line += fmt::format(" {:x}", std::bit_cast<std::uint64_t>(step));
    packed.insert(0, line + '\n');
  }
  return packed;
}

const SeccompFilter* unpack_filters(const std::string& packed) {
  const SeccompFilter* newest = nullptr;
  std::istringstream lines(packed);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream numbers(line);
    std::uint64_t call_number = 0;
    numbers >> std::hex >> call_number;
    BpfProgram program;
    for (std::uint64_t step = 0; numbers >> step;)
      program.push_back(std::bit_cast<sock_filter>(step));
    newest = add_filter(newest, call_number, program);
  }
  return newest;
}

std::int64_t hand_over_filters(const SeccompFilter* newest) {
  if (newest == nullptr) return 0;
  if (const std::int64_t error = hand_over_filters(newest->older)) return error;
  const SystemCall call = newest->call_number == SYS_prctl
                              ? SystemCall{SYS_prctl, {PR_SET_SECCOMP, SECCOMP_MODE_FILTER}}
                              : SystemCall{SYS_seccomp, {SECCOMP_SET_MODE_FILTER, 0}};
  const std::int64_t result = install_in_kernel(call, newest->enforcing);
  if (result != -EACCES) return result;
  // The program has given up the privilege by which it installed the filter.
  system_call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return install_in_kernel(call, newest->enforcing);
}

}  // namespace eaves::engine
