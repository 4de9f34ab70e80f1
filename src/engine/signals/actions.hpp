// Keeps the kernel's signal state in step with what the program has asked for
// (thread/signal_state.hpp), and answers the system calls by which it asks.
#pragma once

#include <cstdint>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

// Takes over the mask and actions that the process has inherited, and leaves all signals blocked.
void take_over_signals(const Engine& engine, Thread& thread);
void use_own_signal_stack(Thread& thread);
// Before exec, gives the kernel the program's own settings for the reserved signals, so that they
// are inherited. reclaim_signals() undoes this if the exec fails.
[[nodiscard]] bool hand_back_signals(const Engine& engine, Thread& thread);
void reclaim_signals(const Engine& engine, Thread& thread);

void set_action(const Engine& engine, Thread& thread, int signal, const SignalAction& action);
void restore_default_action(int signal);
[[nodiscard]] bool ends_process_by_default(int signal);

// Blocks even the reserved signals. The thread must not fault until apply_mask().
void block_all_signals();
void unblock_reserved_signals();
// Makes held signals pending in the kernel, for sigwait, signalfd and the like to find, until
// unblock_reserved_signals(). Returns whether there were any.
[[nodiscard]] bool show_held_signals(Thread& thread);
// Installs the program's mask. All signals must be blocked, and none may have been caught.
void apply_mask(Thread& thread);
// Returns false, changing nothing, if the thread's attention is wanted first.
[[nodiscard]] bool change_mask(const Engine& engine, Thread& thread, SignalSet mask);

// Follows the rules of sigaltstack(2). Returns 0 or minus errno.
std::int64_t set_alternate_stack(Thread& thread, const stack_t& stack);
stack_t describe_alternate_stack(const Thread& thread);

std::int64_t sys_sigaction(Engine& engine, Thread& thread, const SystemCall& call);
std::int64_t sys_sigprocmask(const Engine& engine, Thread& thread, const SystemCall& call);
std::int64_t sys_sigaltstack(Thread& thread, const SystemCall& call);

}  // namespace eaves::engine
