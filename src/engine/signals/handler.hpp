// The engine's one signal handler. It takes time samples itself. For any other signal, it steps the
// thread to an instruction of the program, restores the program's registers and sends the thread to
// the context switch. The dispatcher then delivers the signal (delivery.hpp).
#pragma once

#include <ucontext.h>

#include <array>
#include <csignal>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

void handle_signal(int signal, siginfo_t* info, void* context);

// Where a ucontext_t keeps each Register.
constexpr std::array<int, register_count> context_slot{
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};

inline std::uint64_t& saved_word(mcontext_t& machine, int slot) {
  return reinterpret_cast<std::uint64_t&>(machine.gregs[slot]);
}

}  // namespace eaves::engine
