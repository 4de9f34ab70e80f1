// The client that traces the program's memory accesses.
//
// A traced thread runs a third kind of translation (tracing_emitter.hpp), which writes addresses to
// a small trace buffer. Whenever the thread enters the dispatcher, the buffer is analysed and
// emptied (trace_analyser.hpp), and the thread resumes in traced or in ordinary code (bursts.hpp).
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "capture/launch.hpp"
#include "engine/clients/memory_tracing/bursts.hpp"
#include "engine/clients/memory_tracing/heap.hpp"
#include "engine/clients/memory_tracing/stack_frames.hpp"
#include "engine/clients/memory_tracing/stalls/fault_sampler.hpp"
#include "engine/clients/memory_tracing/trace_analyser.hpp"
#include "engine/clients/memory_tracing/traced_code.hpp"
#include "engine/thread/client.hpp"

namespace eaves::engine {

// How a thread last left the code cache.
struct LastExit {
  Exit exit;
  const Context* context = nullptr;
  bool was_full = false;  // whether its trace buffer was full
};

// The state of one thread, which later threads in the same thread area take over.
struct ThreadTracer {
  Bursts bursts;
  // This is made for the first burst, so that a thread which has none pays no memory.
  std::optional<TraceAnalyser> analyser;
  HotSpots hot_spots;   // of a plain run
  HotSpots::Need need;  // of the last tick
  FaultSampler faults;
  std::optional<DependenceFinder> dependences;
  Allocation allocation;
  LastExit last_exit;
  std::uint64_t translations = 0;          // in this burst
  const Context* last_searched = nullptr;  // by find_frames()
  std::uint32_t ticks_alone = 0;           // since another thread has had one
  bool is_worker = false;                  // a parallel runtime has created the thread
  volatile bool is_tracing = false;
  // The thread is in a burst but has no traced code, so its next tick brings it to the dispatcher.
  volatile bool lacks_traced_code = false;
  volatile bool has_burst_due = false;
  volatile bool must_end_burst = false;
  volatile bool has_ticked = false;  // in a burst, since the last visit to the dispatcher
};

class MemoryTracer : public Client {
 public:
  explicit MemoryTracer(Engine& engine);

  const Hook* find_hook(std::string_view symbol) override;
  void code_discarded(const Routine* routine) override;
  void thread_starting(Thread& thread, const Thread* parent) override;
  void thread_ending(Thread& thread) override;
  void process_ending(Thread& thread) override;
  void forked(Thread& survivor) override;
  // Analyses the trace buffer, and ends the burst if it is over.
  void dispatcher_entered(Thread& thread) override;
  // Begins a burst if one is due, and sends the thread into traced code while it lasts.
  void dispatcher_leaving(Thread& thread) override;
  void tick(Thread& thread, Tick& tick) override;

  [[nodiscard]] bool is_light() const { return settings_.is_light; }
  // The program has asked for huge pages, for some of its memory at least.
  void ask_for_huge_pages() { has_huge_pages_ = settings_.huge_pages != capture::HugePages::never; }
  // Needs the engine's lock.
  Heap* heap() { return heap_ ? &*heap_ : nullptr; }

 private:
  ThreadTracer& add_tracer(Thread& thread);
  bool prepare_analyser(Thread& thread);
  [[nodiscard]] bool is_in_scope(const Thread& thread) const;
  void begin_burst(Thread& thread, Bursts::Kind kind);
  void begin_exact_tracing(Thread& thread);
  void find_surroundings(Thread& thread);
  void analyse(Thread& thread);
  void consider_short_burst(Thread& thread, const Exit& exit);
  void share_last_level(Thread& thread);
  void enter_traced_code(Thread& thread, const LastExit& last_exit);
  [[nodiscard]] bool runs_beside_others(const ThreadTracer& tracer) const;
  Passes passes_for(ThreadTracer& tracer) const;
  void sample_address(Thread& thread, capture::PointCell& cell, Address address,
                      CodePosition position);
  void locate_fault(Thread& thread);
  void locate(Thread& thread, const TracedBlock& traced_block, Address stack_pointer);
  capture::AddressSample sample_of(Thread& thread, Address address, CodePosition position);
  void tick_in_burst(ThreadTracer& tracer, Tick& tick) const;
  void tick_between_bursts(Thread& thread, Tick& tick) const;
  void watch_dependences(Thread& thread, bool watches);
  capture::ConflictCell* cell_of(Thread& thread, const capture::Conflict& conflict,
                                 const AccessPosition& position, Address address);

  Engine& engine_;
  const capture::Tracing& settings_;
  const memory::Geometry geometry_;
  const std::vector<std::string> traced_symbols_ = split(settings_.symbols, '\n');
  std::vector<std::uint32_t> cache_of_cpu_;
  TracedBlocks traced_blocks_;
  TracedCode code_{engine_, traced_blocks_};
  std::optional<Heap> heap_;

  std::vector<std::unique_ptr<ThreadTracer>> tracers_;
  std::vector<const TraceAnalyser*> analysers_;
  std::map<std::uint32_t, std::shared_ptr<memory::Cache>> last_levels_;
  Bursts::JointBurst joint_burst_;
  std::unique_ptr<PublishedLines> shared_lines_;  // made when a second thread is traced
  std::atomic<std::size_t> traced_threads_ = 0;
  std::atomic<const Thread*> last_ticked_ = nullptr;
  std::atomic<Address> joint_trace_bytes_ = 0;  // that all threads have traced since, if exact
  std::atomic<bool> has_huge_pages_ = settings_.huge_pages == capture::HugePages::always;
  // The loops that have had a short burst, by the target of their backward edge.
  std::set<std::pair<const Context*, Address>> sampled_loops_;
  std::uint32_t free_short_bursts_ = settings_.is_light ? 64 : 256;
  // These count the translations to traced code.
  std::uint64_t made_for_program_ = 0;
  std::uint64_t made_for_libraries_ = 0;
};

}  // namespace eaves::engine
