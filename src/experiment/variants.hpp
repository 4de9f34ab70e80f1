// Changes one thing in a copy, as a programmer might in the source. The time that the changed copy
// saves is what that change can gain in the core. Each function returns nothing where it would
// change nothing. A changed copy is only for timing, since its `producer`s may be out of date.
#pragma once

#include <optional>

#include "experiment/copy.hpp"

namespace eaves::experiment {

// Multiplications take the place of divisions and roots.
std::optional<Copy> without_divisions(const Copy& copy, OperationPool& pool);
// The same for the divisions by a value that was divided by before.
std::optional<Copy> without_repeated_divisions(const Copy& copy, OperationPool& pool);
// Moves take the place of conversions.
std::optional<Copy> without_conversions(const Copy& copy, OperationPool& pool);
// Plain loads and stores take the place of gathers and scatters.
std::optional<Copy> without_gathers(const Copy& copy, OperationPool& pool);
// Values are neither stored to the stack frame nor loaded back from it.
std::optional<Copy> without_spills(const Copy& copy, OperationPool& pool);
// What either side of a branch inside a loop's body sets waits for the condition, as after a
// select.
std::optional<Copy> without_branches(const Copy& copy, OperationPool& pool);
// Most iterations go on to the next without a jump, and without counting.
std::optional<Copy> unrolled(const Copy& copy, OperationPool& pool);

}  // namespace eaves::experiment
