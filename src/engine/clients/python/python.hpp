// Shows the work of a CPython process under its Python functions and lines.
//
// The interpreter's own routines, and those of the C library that they call, run in one flat group
// of contexts. The Python stack is read at three kinds of event, and gives a context that stands
// for the current line on its call path (python_paths.hpp):
//
//  - The interpreter calls any other code, an *extension*. That call is made from the line's
//  context.
//  - The interpreter has run a FLOP of its own. It is counted once more, for the line.
//  - Time has been recorded in the interpreter. It is moved to the line.
//
// Each thread caches those contexts by a hash of its stack, so that most events take the fast path.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <optional>
#include <set>

#include "engine/clients/python/cpython.hpp"
#include "engine/clients/python/python_paths.hpp"
#include "engine/thread/client.hpp"

namespace eaves::engine {

class Python : public Client {
 public:
  explicit Python(Engine& engine) : engine_(engine) {}

  void module_loaded(const Module& module, const ElfImage& image,
                     const capture::Module& file) override;
  const Hook* find_redirect(const Thread& thread) override;
  Context* find_host(const Context& caller, Routine& callee) override;
  Context* find_opener(Thread& thread) override;
  bool link_added(Link& link) override;
  void dispatcher_leaving(Thread& thread) override;
  void thread_stopped(Thread& thread) override;
  bool time_recorded(Thread& thread, const Context& context) override;

 private:
  struct Cached {
    std::uint64_t key = 0;
    Context* line = nullptr;
    Counter flops = 0;
  };
  struct ThreadState {
    Address python_state = 0;
    std::array<Cached, 4096> cache;
    const Context* unplaced = nullptr;  // has time that is to be moved at the next stop
  };

  // These are in python_hooks.cpp. `flop` is the address of a FLOP instruction, or 0.
  [[nodiscard]] std::uint64_t key_of(Address frame, const Context& context, Address flop) const;
  [[nodiscard]] const Cached* find_cached(const Thread& thread, const Context& context,
                                          Address flop) const;
  static bool try_enter_extension(Thread& thread, const Link& link);
  static bool try_count_flop(Thread& thread, const Link& link);

  Cached look_up(Thread& thread, const Context& context, Address flop);
  Counter flop_counter(const Context& line, Address instruction);
  [[nodiscard]] bool is_interpreting(const Context& context) const;

  Engine& engine_;
  const Module* interpreter_ = nullptr;
  std::optional<CPython> python_;
  std::optional<PythonPaths> paths_;
  std::set<const Module*> c_library_;
  Routine* first_routine_ = nullptr;  // of the interpreter
  // Changes when the address of a code object may come to mean another, which outdates all caches.
  std::atomic<std::uint64_t> generation_ = 1;
  std::deque<ThreadState> threads_;
  std::map<std::pair<const Context*, Address>, Counter> flop_counters_;
};

}  // namespace eaves::engine
