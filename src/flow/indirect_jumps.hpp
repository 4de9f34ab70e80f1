// Works out where the indirect jumps of a function lead, from its jump tables where it has them.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "flow/sweep.hpp"

namespace eaves::flow {

// The constants in the code that could be addresses.
std::set<Address> address_constants(const Sweep& sweep);

// Returns an edge for each target. `data_at` gives the module's bytes from an address on, and
// `landing_pads` are the places that exceptions lead to.
std::vector<Jump> resolve_indirect_jumps(const Sweep& sweep,
                                         const std::function<Bytes(Address)>& data_at,
                                         const std::vector<Address>& landing_pads);

}  // namespace eaves::flow
