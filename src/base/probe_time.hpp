// CPU time that was sampled in the probes of optimised code. It is stored as it was measured, and
// profile/probe_share.hpp says how much of it the program would have spent without them.
#pragma once

#include <cstdint>

namespace eaves {

struct ProbeTime {
  std::int64_t probe_ns = 0;   // in counters, and in the checks of calls and returns
  std::int64_t lookup_ns = 0;  // in looking up the target of an indirect jump or call in a table

  ProbeTime& operator+=(const ProbeTime& other) {
    probe_ns += other.probe_ns;
    lookup_ns += other.lookup_ns;
    return *this;
  }
};

}  // namespace eaves
