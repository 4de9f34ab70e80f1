#include "engine/signals/termination.hpp"

#include "engine/signals/actions.hpp"

namespace eaves::engine {

void finish_recording(Engine& engine, Thread& thread, capture::Ending ending) {
  if (thread.process->threads > 1) engine.threads.halt_others(thread, Threads::Scope::own_process);
  engine.clients.notify(&Client::process_ending, thread);
  thread.times.stop_sampling();
  if (thread.process->owns_journal) {
    thread.times.add_remainder();
    engine.journal.header().ending = ending;
  }
}

void resume_recording(Engine& engine, Thread& thread) {
  if (thread.process->owns_journal) engine.journal.header().ending = capture::Ending::cut_short;
  thread.times.start_sampling(engine_signal);
  engine.threads.release(thread);
}

void die_of(Engine& engine, Thread& thread, int signal) {
  finish_recording(engine, thread, capture::Ending::signalled);
  thread.at_safe_point = true;
  const SignalSet fatal = signal_bit(signal);
  restore_default_action(signal);
  system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &fatal, nullptr, sizeof fatal);
  system_call(SYS_tgkill, thread.pid, thread.tid, signal);
  // The first process of a PID namespace survives that signal.
  for (;;) system_call(SYS_exit_group, 128 + signal);
}

}  // namespace eaves::engine
