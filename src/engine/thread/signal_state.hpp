// The signal state as the program sees it. The kernel's state is the same, except that the handler
// and its stack are the engine's, and that the reserved signals are never really blocked.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <optional>

#include "base/id.hpp"

namespace eaves::engine {

// Bit N - 1 stands for signal N, as in the kernel.
using SignalSet = std::uint64_t;
constexpr int last_signal = 64;
constexpr SignalSet signal_bit(int signal) { return SignalSet{1} << (signal - 1); }

// This signal carries timer ticks and requests to halt. Linux never raises it, and the program may
// still use it.
constexpr int engine_signal = SIGSTKFLT;
constexpr std::array reserved_signals{engine_signal, SIGSEGV, SIGBUS, SIGTRAP};
constexpr SignalSet reserved_set =
    signal_bit(engine_signal) | signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGTRAP);
constexpr bool is_reserved(int signal) { return (reserved_set & signal_bit(signal)) != 0; }
constexpr SignalSet unblockable_set = signal_bit(SIGKILL) | signal_bit(SIGSTOP);

constexpr int auto_disarm = INT32_MIN;  // SS_AUTODISARM

// The layout is that of the argument of rt_sigaction(2).
struct SignalAction {
  static constexpr Address by_default = 0;
  static constexpr Address ignore = 1;
  static constexpr std::uint64_t has_restorer = 0x04000000;

  Address handler;
  std::uint64_t flags;
  Address restorer;
  SignalSet mask;
};
using SignalActions = std::array<SignalAction, last_signal + 1>;

// A signal that the engine has received, and has yet to deliver to the program.
struct CaughtSignal {
  siginfo_t info;
  bool is_fault;  // raised by an instruction, so neither blocking nor ignoring it helps
  std::uint64_t trap_number;
  std::uint64_t error_code;
  Address fault_address;
};

struct SignalState {
  SignalSet mask = 0;
  stack_t alternate_stack{.ss_flags = SS_DISABLE};
  // The temporary mask of sigsuspend, ppoll and the like. It lasts until the signal that ends the
  // call has been delivered.
  std::optional<SignalSet> waiting_mask;

  // While a signal awaits delivery, the kernel blocks all signals that are not reserved.
  std::optional<CaughtSignal> caught;
  // Reserved signals that arrived while the program blocked them, or while `caught` was occupied.
  std::array<std::optional<siginfo_t>, reserved_signals.size()> held;
  // The thread is being single-stepped out of a probe.
  bool stepping = false;

  [[nodiscard]] SignalSet current_mask() const { return waiting_mask.value_or(mask); }
  [[nodiscard]] bool runs_on_alternate_stack(Address stack_pointer) const {
    return (alternate_stack.ss_flags & auto_disarm) == 0 && on_alternate_stack(stack_pointer);
  }
  [[nodiscard]] bool on_alternate_stack(Address address) const {
    return address - reinterpret_cast<Address>(alternate_stack.ss_sp) - 1 < alternate_stack.ss_size;
  }
};

}  // namespace eaves::engine
