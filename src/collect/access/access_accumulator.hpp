// Adds the results of memory tracing to a Profile: its accesses, the traffic of its
// nodes, and the trips and footprints of its loops.
//
// Bursts trace only a part of each node's work. Their counts are scaled up by the node's exact
// number of instructions, and so is the time of the untraced part.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "capture/memory_trace.hpp"
#include "collect/access/access_rows.hpp"
#include "collect/access/access_variables.hpp"
#include "collect/access/loop_operands.hpp"
#include "collect/access/node_sample.hpp"
#include "collect/access/stall_sums.hpp"
#include "collect/attribution/accumulator.hpp"
#include "collect/source/user_lines.hpp"

namespace eaves::collect {

class AccessAccumulator {
 public:
  AccessAccumulator(profile::Profile& profile, Catalog& catalog, Accumulator& accumulator)
      : profile_(profile), catalog_(catalog), accumulator_(accumulator) {}

  // Both have to live until close_image().
  void open_image(const capture::Capture& capture, Frames& frames);
  // Adds the trace of the accumulator's open thread, after its counts, and scales its `times`.
  void add_thread(const capture::MemoryTrace& traced, std::vector<capture::Time>& times);
  void close_image();

  // Takes the kernel's part of a thread's times, whether or not that thread was traced.
  void add_kernel_times(Frames& frames, const std::vector<capture::Time>& times);

  void finish();
  // Call this once the profile has its disassembly.
  void add_operands() const { operands_.finish(profile_); }

 private:
  struct Place {
    const Body& body;
    const Frame& frame;
    StepId step;
  };

  std::optional<Place> place_of(capture::ContextId context, Address instruction);
  profile::NodeId node_at(const Place& place);
  bool has_rows(const Place& place);
  [[nodiscard]] profile::NodeId loop_above(profile::NodeId node) const;
  NodeSample& sample_of(profile::NodeId node);
  [[nodiscard]] double scale_of(profile::NodeId node);

  void add_traced_blocks(const capture::MemoryTrace& traced);
  void add_points(const capture::MemoryTrace& traced);
  std::optional<Operand> operand_of(const Place& place,
                                    const capture::MemoryTrace::Entry<capture::PointCell>& point);
  void add_stalls(const capture::MemoryTrace& traced);
  void add_loops(const capture::MemoryTrace& traced);
  void add_traffic(profile::NodeId node, const NodeSample& sample);
  void scale_times(std::vector<capture::Time>& times);

  profile::Profile& profile_;
  Catalog& catalog_;
  Accumulator& accumulator_;
  UserLines user_lines_{profile_};
  std::size_t levels_ = 0;
  std::map<profile::Access::Key, profile::Access> accesses_;
  std::map<profile::NodeId, profile::CacheTraffic> traffic_;
  std::map<profile::LoopId, profile::LoopSpan> spans_;
  StallSums stalls_;
  LoopOperands operands_;

  Frames* frames_ = nullptr;
  std::optional<VariableFinder> variables_;
  std::map<profile::NodeId, memory::Footprint> footprints_;
  std::unordered_map<profile::NodeId, NodeSample> samples_;
};

}  // namespace eaves::collect
