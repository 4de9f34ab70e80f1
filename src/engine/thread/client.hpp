// The interface through which a feature extends the engine. The engine itself only runs the program
// and counts it; MPI, parallel runtimes, regions and memory tracing are clients, in clients/.
//
// A client overrides the events that it needs, and main.cpp adds it to the engine. It keeps its
// state for the process in its own members, and that for a thread behind state_of().
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "capture/capture.hpp"
#include "capture/launch.hpp"
#include "engine/thread/hook.hpp"
#include "engine/thread/thread.hpp"

namespace eaves::engine {

class ElfImage;
class Module;
struct Routine;

class Client {
 public:
  virtual ~Client() = default;

  // Events about code. The engine's lock is held.
  // Each function symbol of a module is offered here, before module_loaded().
  virtual const Hook* find_hook(std::string_view /*symbol*/) { return nullptr; }
  virtual void module_loaded(const Module&, const ElfImage&, const capture::Module&) {}
  // A file that is no ELF file has been mapped as code.
  virtual void other_file_mapped(const std::string& /*path*/) {}
  // The thread's move has no link yet. Returns a hook that redirects it, if the client wants that.
  virtual const Hook* find_redirect(const Thread&) { return nullptr; }
  // The client may give the new link a hook. Returns whether it wants to see all further links into
  // the same routine; if no client does, the fast path makes those without telling anyone.
  virtual bool link_added(Link&) { return false; }
  // Whether calls of the routine must never be cold, as with Hook::needs_path.
  virtual bool needs_path(const Routine&) { return false; }
  // Returns a flat context, if a call of `callee` is to be counted beneath that and not its caller.
  virtual Context* find_host(const Context& /*caller*/, Routine& /*callee*/) { return nullptr; }
  // The thread is in a cold call that an interpreter has made. Returns the context that it is from.
  virtual Context* find_opener(Thread&) { return nullptr; }
  // Whether a marking instruction with this tag in ebx may be a request to the client.
  virtual bool knows_tag(std::uint32_t /*tag*/) { return false; }
  // The translations of `routine` are no longer valid. Null stands for all routines.
  virtual void code_discarded(const Routine* /*routine*/) {}

  // Events about threads and processes. The engine's lock is held, except at an ending.
  virtual void program_loading(const ElfImage&, std::vector<std::string>& /*environment*/) {}
  // The thread has its first context, and has not run. The first thread has no `parent`.
  virtual void thread_starting(Thread&, const Thread* /*parent*/) {}
  virtual void thread_ending(Thread&) {}
  // The thread is about to end its process or to execute a program, and has halted the others.
  virtual void process_ending(Thread&) {}
  // This is a forked child, and `survivor` is its only thread.
  virtual void forked(Thread& /*survivor*/) {}
  // The thread is about to execute a program, in an engine with these settings.
  virtual void executing(const Thread&, capture::Executable&, capture::Settings&) {}

  // Events of a running thread. The lock is not held.
  // The first and the last step of each visit to the dispatcher. In the last, a client may send the
  // thread into code of its own, or set its `attention`.
  virtual void dispatcher_entered(Thread&) {}
  virtual void dispatcher_leaving(Thread&) {}
  // The thread has stopped because of its `attention`, and its counts are exact.
  virtual void thread_stopped(Thread&) {}
  // The program has run the marking instruction, or, with a `call`, is about to make that system
  // call. Returns whether it was a request to this client.
  virtual bool take_request(Thread&, const SystemCall* /*call*/) { return false; }
  // A time sample is due. This runs in the signal handler.
  struct Tick {
    // Where the thread is; null and 0 if it is in the engine or in a system call.
    const Context* context = nullptr;
    Address instruction = 0;
    bool is_fault = false;  // the kernel was handling a page fault of that instruction

    bool is_sample = true;      // the time since the last tick is the program's
    bool wants_thread = false;  // the thread is to come to the dispatcher
  };
  virtual void tick(Thread&, Tick&) {}
  // Time has just been recorded in the context, perhaps by the signal handler. Returns whether the
  // client wants the thread to stop, before it runs any more of the program.
  virtual bool time_recorded(Thread&, const Context&) { return false; }
};

// The one instance of a client, for its hooks.
template <typename C>
inline C* client = nullptr;

class Clients {
 public:
  template <typename C, typename... Args>
  void add(Args&... args) {
    client<C> = static_cast<C*>(all_.emplace_back(std::make_unique<C>(args...)).get());
  }

  // Tells every client of an event.
  template <typename... Parameters, typename... Args>
  void notify(void (Client::*event)(Parameters...), Args&&... args) const {
    for (const auto& each : all_) (*each.*event)(args...);
  }
  // Asks one client after another, and returns the first answer that is neither null nor false.
  template <typename Answer, typename... Parameters, typename... Args>
  Answer ask(Answer (Client::*question)(Parameters...), Args&&... args) const {
    for (const auto& each : all_)
      if (const Answer answer = (*each.*question)(args...)) return answer;
    return {};
  }

  // A client sets these to have the fast path leave more to the dispatcher.
  bool want_warm_loops = false;
  bool want_handovers = false;
  bool want_indirect_calls = false;  // those that have no link yet

 private:
  std::vector<std::unique_ptr<Client>> all_;
};

std::size_t new_state_slot();
template <typename State>
inline const std::size_t state_slot = new_state_slot();

// A thread's pointer to a client's State. It is null at first, and stays when the thread's area is
// used again for a later thread.
template <typename State>
State*& state_of(const Thread& thread) {
  return reinterpret_cast<State*&>(thread.client_states[state_slot<State>]);
}

}  // namespace eaves::engine
