// Finds the offset and the drift of each node's clock from the program's own communication, so that
// nothing has to be sent for it.
//
// A message is received after it is sent, and nobody leaves a barrier before everybody has come.
// For two nodes, that bounds the difference of their clocks from both sides at many times, and the
// line that keeps farthest from those bounds is the correction. Where one node always waits for the
// other, only one bound is close. The line then follows the moments that should be about the same
// on both: the exits from a collective operation, and the send and the end of a receive that
// waited.
#pragma once

#include "trace/trace.hpp"

namespace eaves::trace {

// Changes the clocks of all nodes but the first. The lanes' times must be those of the old clocks.
void correct_clocks(Trace& trace);

}  // namespace eaves::trace
