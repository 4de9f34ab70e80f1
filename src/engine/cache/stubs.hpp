// The engine's routines in assembly: the context switch between the code cache and C++, and code
// that has to run at addresses that the signal handler knows.
//
// The context switch saves the registers that a call may change, and calls follow_link(), the fast
// path. Only if that fails does it save the other registers and the vector state, swap the FS base
// and call the dispatcher.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>

#include "engine/core/kernel.hpp"

namespace eaves::engine {

class Assembler;
struct Exit;
struct Thread;

// The C++ functions that the stubs call.
struct EntryPoints {
  bool (*follow_link)(Thread& thread);
  bool (*follow_hooked_link)(Thread& thread, const Exit& exit);
  void (*dispatch)(Thread& thread);
  void (*start_thread)(Thread& thread);
  void (*handle_signal)(int signal, siginfo_t* info, void* context);
};

struct Stubs {
  // What `system_call` returns if the thread's attention is wanted before the call is made, or if
  // the kernel means to restart the call after a handler. No system call returns this.
  static constexpr std::int64_t abandoned = -513;

  Stubs(Assembler& code, const EntryPoints& entries);

  Address enter = 0;  // the context switch
  // The same for an exit that names its link. The program's rsi has been saved, and rsi is the
  // exit.
  Address enter_hooked = 0;
  // The end of the context switch, from the test of `attention` to the jump into the code cache.
  // The signal handler restarts a thread that it interrupts here, so that the test is made again.
  Range epilogue;

  // Runs `thread` on the calling kernel thread, beginning with start_thread().
  void (*run)(Thread* thread) = nullptr;
  // Makes a clone call, whose child runs `child`.
  std::int64_t (*clone)(const SystemCall* call, Thread* child) = nullptr;
  // Clears `alive` and exits, without using the stack in between.
  void (*exit_thread)(int status, std::atomic<bool>* alive) = nullptr;

  std::int64_t (*system_call)(const SystemCall* call) = nullptr;
  Range before_system_call;  // from the test of `attention` to the syscall instruction, inclusive
  Address abandon_system_call = 0;

  Address signal_handler = 0;  // leads to handle_signal()
  Address signal_return = 0;
};

}  // namespace eaves::engine
