// Watches the addresses that the program uses, for --access. Without that there is no MemoryTracer.
//
// A watched thread runs a third kind of translation (tracing_emitter.hpp), which leaves its
// addresses on a short trace buffer. Whenever the thread comes to the engine, the trace buffer is
// analysed and emptied (trace_analyser.hpp), and the thread goes on in traced code or in its usual
// code (bursts.hpp).
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "capture/launch.hpp"
#include "engine/clients/memory_tracing/bursts.hpp"
#include "engine/clients/memory_tracing/heap.hpp"
#include "engine/clients/memory_tracing/trace_analyser.hpp"
#include "engine/clients/memory_tracing/traced_code.hpp"
#include "engine/thread/client.hpp"

namespace eaves::engine {

// How a thread last left the code cache.
struct Departure {
  Exit exit;
  const Context* context = nullptr;
  bool was_full = false;  // its trace buffer
};

// For one thread, and for those that have its thread area after it.
struct ThreadTracer {
  TraceAnalyser analyser;
  Bursts bursts;
  Request request;
  Departure departure;
  std::uint64_t translations = 0;   // in this burst
  const Context* framed = nullptr;  // whose callers' frames were last looked for
  volatile bool is_tracing = false;
  // Should be watched, and is not: its next tick brings it to the engine.
  volatile bool is_astray = false;
  volatile bool has_burst_due = false;
};

class MemoryTracer : public Client {
 public:
  explicit MemoryTracer(Engine& engine);

  const Hook* find_hook(std::string_view symbol) override;
  void code_discarded(const Routine* routine) override;
  void thread_starting(Thread& thread, const Thread* parent) override;
  void forked(Thread& survivor) override;
  // Analyses the trace buffer, and ends the burst if that is over.
  void dispatcher_entered(Thread& thread) override;
  // Begins a burst if one is due, and sends the thread into traced code while it lasts.
  void dispatcher_leaving(Thread& thread) override;
  void tick(Thread& thread, Tick& tick) override;

  // Needs the engine's lock.
  Heap* heap() { return heap_ ? &*heap_ : nullptr; }

 private:
  void add_tracer(Thread& thread);
  void begin_burst(Thread& thread, Bursts::Kind kind);
  void begin_tracing(Thread& thread);
  void consider_short_burst(Thread& thread, const Exit& exit);
  void share_last_level(Thread& thread);
  void enter_traced_code(Thread& thread, const Departure& departure);
  void locate(Thread& thread, const TracedBlock& traced_block, Address stack_pointer);

  Engine& engine_;
  const capture::Watching& settings_;
  const memory::Geometry geometry_;
  std::vector<std::uint32_t> cache_of_cpu_;
  TracedBlocks traced_blocks_;
  TracedCode code_{engine_, traced_blocks_};
  std::optional<Heap> heap_;

  std::vector<std::unique_ptr<ThreadTracer>> tracers_;
  std::vector<const TraceAnalyser*> analysers_;
  std::map<std::uint32_t, std::shared_ptr<memory::Cache>> last_levels_;
  Bursts::JointBurstEnd joint_burst_end_ = 0;
  std::set<std::pair<const Context*, Address>> sampled_loops_;  // loops, by where they jump back to
  std::uint32_t free_short_bursts_ = 256;
  // Translations.
  std::uint64_t made_for_program_ = 0;
  std::uint64_t made_for_libraries_ = 0;
};

}  // namespace eaves::engine
