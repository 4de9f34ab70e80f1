#include "launch/supervisor.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process_status.hpp"
#include "base/text.hpp"

namespace eaves::launch {
namespace {

// A message from `eaves` to the guardian process, whose only answer is the wait status.
struct Received {
  int signal;
  pid_t sender;  // 0 for the kernel
};

sigset_t set_of(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

// Job control has to stop us too, or the shell would not notice.
sigset_t signals_to_pass_on() {
  sigset_t set;
  sigfillset(&set);
  for (const int own : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCHLD}) sigdelset(&set, own);
  return set;
}

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// Waits for either, and returns whether `first` can be read.
bool is_first_ready(const Descriptor& first, const Descriptor& second) {
  std::array<pollfd, 2> both{{{first.get(), POLLIN, 0}, {second.get(), POLLIN, 0}}};
  while (poll(both.data(), both.size(), -1) < 0) continue;
  return both[0].revents != 0;
}

// Not every kernel has /proc/self/task/*/children.
std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = parse_number<pid_t>(entry.path().filename().native());
    if (!pid) continue;
    const std::optional<ProcessStatus> status = ProcessStatus::of(*pid);
    if (status && status->parent == getpid()) children.push_back(*pid);
  }
  return children;
}

// As a subreaper, the guardian inherits the children of each process that it kills.
void kill_descendants() {
  for (bool killed = true; killed;) {
    std::vector<pid_t> children = own_children();
    std::erase_if(children, [](pid_t child) { return kill(child, SIGKILL) != 0; });
    for (const pid_t child : children) waitpid(child, nullptr, __WALL);
    killed = !children.empty();
  }
}

// A signal that pkill sends to every `eaves` must not look as if the whole group had got it.
void change_name() {
  constexpr const char* name = "guardian";
  prctl(PR_SET_NAME, name);
  const std::size_t size = file_text("/proc/self/cmdline").size();
  if (size > 0) std::strncpy(program_invocation_name, name, size - 1);
}

pid_t start_program(const Command& command, const sigset_t& mask) {
  struct sigaction inherited {};
  const struct sigaction by_default {};
  sigaction(SIGCHLD, &by_default, &inherited);
  const pid_t guardian = getpid();
  const pid_t program = fork();
  if (program > 0) return program;
  if (program == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != guardian) _exit(static_cast<int>(Status::failed));
    sigaction(SIGCHLD, &inherited, nullptr);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    execve(command.path.c_str(), pointers_to(command.arguments).data(),
           pointers_to(command.environment).data());
  }
  std::perror(("eaves: cannot start " + command.path).c_str());
  _exit(static_cast<int>(Status::cannot_execute));
}

// The kernel signals a group's newest members first, so our copy is here by now.
void pass_on(const Received& received, pid_t program) {
  const sigset_t only = set_of(received.signal);
  const timespec at_once{};
  siginfo_t own{};
  const bool to_group = sigtimedwait(&only, &own, &at_once) > 0 && own.si_pid == received.sender &&
                        getpgid(program) == getpgrp();
  if (!to_group) kill(program, received.signal);
}

[[noreturn]] void guard(const Command& command, const sigset_t& mask, const Descriptor& channel,
                        const std::function<void()>& abandoned) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t program = start_program(command, mask);
  change_name();
  const sigset_t child_ended = set_of(SIGCHLD);
  const Descriptor endings(signalfd(-1, &child_ended, SFD_CLOEXEC));
  while (true) {
    if (is_first_ready(channel, endings)) {
      Received received{};
      if (read(channel.get(), &received, sizeof received) != sizeof received) break;
      pass_on(received, program);
      continue;
    }
    sigwaitinfo(&child_ended, nullptr);
    int status = 0;
    pid_t ended = 0;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0 && ended != program) continue;
    if (ended != program) continue;
    if (send(channel.get(), &status, sizeof status, MSG_NOSIGNAL) < 0) break;
    // Closing with a message unread would discard our answer.
    for (Received late{}; read(channel.get(), &late, sizeof late) > 0;) continue;
    _exit(0);
  }
  kill_descendants();
  abandoned();
  _exit(0);
}

}  // namespace

int supervise(const Command& command, const std::function<void()>& abandoned,
              const std::function<void()>& started) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_with_errno("cannot start the program");
  }
  Descriptor channel(ends[0]);
  Descriptor guardians_end(ends[1]);
  const sigset_t passed = signals_to_pass_on();
  const Descriptor signals(signalfd(-1, &passed, SFD_CLOEXEC | SFD_NONBLOCK));
  sigset_t mask;
  sigprocmask(SIG_BLOCK, &passed, &mask);
  const pid_t guardian = signals ? fork() : -1;
  if (guardian < 0) {
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    fail_with_errno("cannot start the program");
  }
  if (guardian == 0) {
    channel = Descriptor();
    guard(command, mask, guardians_end, abandoned);
  }
  guardians_end = Descriptor();
  started();

  signalfd_siginfo info{};
  while (!is_first_ready(channel, signals)) {
    if (read(signals.get(), &info, sizeof info) != sizeof info) continue;
    const Received received{static_cast<int>(info.ssi_signo), static_cast<pid_t>(info.ssi_pid)};
    send(channel.get(), &received, sizeof received, MSG_NOSIGNAL);
  }
  int status = 0;
  const bool answered = read(channel.get(), &status, sizeof status) == sizeof status;
  channel = Descriptor();
  // A guardian that was killed has taken the program with it, and its status stands for both.
  waitpid(guardian, answered ? nullptr : &status, 0);

  // These were meant for the program, and must not cost the user the result.
  while (read(signals.get(), &info, sizeof info) > 0) continue;
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  return status;
}

}  // namespace eaves::launch
