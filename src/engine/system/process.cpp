#include "engine/system/process.hpp"

#include <sched.h>
#include <unistd.h>

#include <cerrno>

#include "engine/core/safe_copy.hpp"
#include "engine/engine.hpp"
#include "engine/signals/actions.hpp"
#include "engine/signals/termination.hpp"
#include "engine/system/calls.hpp"

namespace eaves::engine {
namespace {

// The arguments of fork, vfork, clone or clone3, in one form. The engine sets a child's stack and
// FS base itself.
class CloneRequest {
 public:
  explicit CloneRequest(const SystemCall& call) : call_(call) {}

  // Returns 0 or minus errno.
  std::int64_t read() {
    auto& args = call_.args;
    if (call_.number == SYS_fork) call_ = {SYS_clone, {SIGCHLD}};
    if (call_.number == SYS_vfork) call_ = {SYS_clone, {CLONE_VM | CLONE_VFORK | SIGCHLD}};
    if (call_.number == SYS_clone) {
      flags = static_cast<std::uint32_t>(args[0]);
      stack_top_ = args[1];
      fs_base_ = args[4];
      return 0;
    }
    if (args[1] < CloneArguments::smallest_size) return -EINVAL;
    args[1] = std::min(args[1], sizeof clone3_args_);
    if (!safe_copy(&clone3_args_, pointer_to(args[0]), args[1])) return -EFAULT;
    flags = clone3_args_.flags;
    stack_top_ = clone3_args_.stack + clone3_args_.stack_size;
    fs_base_ = clone3_args_.tls;
    return 0;
  }

  // The call to make. The child starts on `stack`, or, if that is empty, on a copy of this stack.
  const SystemCall& call(Range stack) {
    const std::uint64_t own_flags = flags & ~(CLONE_SETTLS | CloneArguments::clear_handlers);
    if (call_.number == SYS_clone) {
      call_.args[0] = own_flags;
      call_.args[1] = stack.end;
    } else {
      clone3_args_.flags = own_flags;
      clone3_args_.stack = stack.begin;
      clone3_args_.stack_size = stack.size();
      call_.args[0] = word(&clone3_args_);
    }
    return call_;
  }

  void set_up(Thread& child) const {
    if (stack_top_ != 0) child.regs[rsp] = stack_top_;
    if ((flags & CLONE_SETTLS) != 0) child.fs_base = fs_base_;
    if ((flags & CloneArguments::clear_handlers) == 0) return;
    // The kernel goes on calling the engine's handler, which then does what the default does.
    for (SignalAction& action : child.process->actions)
      if (action.handler != SignalAction::ignore) action = {};
  }

  std::uint64_t flags = 0;

 private:
  SystemCall call_;
  CloneArguments clone3_args_{};
  Address stack_top_ = 0;
  Address fs_base_ = 0;
};

std::shared_ptr<Process> copy_of(const Process& process, bool owns_journal) {
  auto copy = std::make_shared<Process>();
  copy->actions = process.actions;
  copy->limits = process.limits;
  copy->seccomp_filter = process.seccomp_filter.load();
  copy->owns_journal = owns_journal;
  return copy;
}

// The lock is held so that the child's copy of the engine is consistent.
std::int64_t fork_process(Engine& engine, Thread& thread, CloneRequest& request) {
  const Locked locked(engine.lock);
  const format::Header parent = engine.journal.header();
  const std::int64_t result = request.call({})();
  if (result != 0) return result;

  unblock_reserved_signals();
  engine.journal.fork(parent);
  engine.threads.fork(thread);
  engine.clients.notify(&Client::forked, thread);
  thread.process = copy_of(*thread.process, true);
  thread.pid = thread.tid = static_cast<std::int32_t>(system_call(SYS_getpid));
  thread.signals.held = {};
  thread.times.start_sampling(engine_signal);
  request.set_up(thread);
  return 0;
}

Thread* prepare_thread(Engine& engine, const Thread& parent, const CloneRequest& request) {
  const Locked locked(engine.lock);
  Thread* child = engine.threads.add(engine);
  if (child == nullptr) return nullptr;
  const bool is_thread = (request.flags & CLONE_THREAD) != 0;
  child->process = is_thread ? parent.process : copy_of(*parent.process, false);
  if (is_thread) ++child->process->threads;
  child->seccomp_filter = parent.seccomp_filter;
  child->regs = parent.regs;
  child->flags = parent.flags;
  child->fs_base = parent.fs_base;
  child->gs_base = parent.gs_base;
  child->vectors = parent.vectors;
  child->signals.mask = parent.signals.mask;
  child->context = parent.context;
  child->go(parent.move, parent.target);
  if ((request.flags & CLONE_VFORK) != 0) {
    child->signals.alternate_stack = parent.signals.alternate_stack;
  } else {
    child->context = &engine.contexts.root(*parent.context->routine, capture::Origin::thread,
                                           parent.context->zone);
    child->move = Move::after_call();
  }
  engine.clients.notify(&Client::thread_starting, *child, &parent);
  set_result(*child, 0);
  request.set_up(*child);
  return child;
}

std::int64_t start_child(Engine& engine, Thread& thread, Thread& child, CloneRequest& request) {
  const SystemCall& call = request.call({word(&child) - Layout::stack_bytes, word(&child)});
  thread.at_safe_point = true;
  const std::int64_t result = engine.stubs().clone(&call, &child);
  if (failed(result) && (request.flags & CLONE_THREAD) != 0) --child.process->threads;
  if (failed(result) || (request.flags & CLONE_VFORK) != 0) {
    child.at_safe_point = true;
    child.alive = false;
  }
  engine.threads.leave_safe_point(thread);
  return result;
}

}  // namespace

std::int64_t sys_clone(Engine& engine, Thread& thread, SystemCall call) {
  CloneRequest request(call);
  if (const std::int64_t error = request.read()) return error;
  Thread* child = nullptr;
  if ((request.flags & CLONE_VM) != 0) {
    if (thread.attention) return Stubs::abandoned;
    child = prepare_thread(engine, thread, request);
    if (child == nullptr) return -ENOMEM;
  }
  // The child must not take a signal before it has a Thread of its own, nor inherit a caught one.
  block_all_signals();
  const bool has_caught = thread.signals.caught.has_value();
  const std::int64_t result = child != nullptr ? start_child(engine, thread, *child, request)
                              : has_caught     ? Stubs::abandoned
                                               : fork_process(engine, thread, request);
  if (has_caught)
    unblock_reserved_signals();
  else
    apply_mask(thread);
  return result;
}

void exit_thread(Engine& engine, Thread& thread, int status) {
  engine.clients.notify(&Client::thread_ending, thread);
  block_all_signals();
  // A caught signal that was meant for the whole process is sent again, for another thread.
  if (const auto& caught = thread.signals.caught; caught && caught->info.si_code != SI_TKILL)
    system_call(SYS_kill, thread.pid, caught->info.si_signo);
  thread.times.stop_sampling();
  if (--thread.process->threads == 0 && thread.process->owns_journal)
    engine.journal.header().ending = capture::Ending::exited;
  thread.at_safe_point = true;
  engine.stubs().exit_thread(status, &thread.alive);
  __builtin_unreachable();
}

void exit_process(Engine& engine, Thread& thread, int status) {
  engine.clients.notify(&Client::thread_ending, thread);
  finish_recording(engine, thread, capture::Ending::exited);
  thread.at_safe_point = true;
  for (;;) system_call(SYS_exit_group, status);
}

}  // namespace eaves::engine
