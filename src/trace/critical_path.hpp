// The critical path is the chain of work that decided when the run ended. It is found backwards
// from the thread that finished last: wherever a thread stopped waiting, the path came from the one
// that it had waited for.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "trace/replay.hpp"

namespace eaves::trace {

struct PathFunction {
  std::uint32_t function;
  double time = 0;       // its self time on the path
  double mean_time = 0;  // the same over all ranks or, without MPI, over the threads of the team
};

class CriticalPath {
 public:
  explicit CriticalPath(const Trace& trace) : trace_(trace), steps_(trace.lanes.size()) {}

  void add(const Call& call);

  // The greatest time comes first. `peers` are the lanes to take the mean over.
  [[nodiscard]] std::vector<PathFunction> functions(const std::vector<LaneId>& peers) const;

 private:
  // There is one for most waits of the run, so it is packed.
  struct [[gnu::packed]] Step {
    std::int64_t time;
    std::uint32_t from;
  };

  const Trace& trace_;
  Table<std::deque<Step>, Lane> steps_;
};

}  // namespace eaves::trace
