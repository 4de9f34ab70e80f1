// Gives the accesses of a copy their nominal addresses, and finds the loads of stored values.
//
// The copy's integer arithmetic is evaluated on random starting values. Two accesses then get the
// same address exactly if the code itself shows that they have to.
#pragma once

#include "experiment/copy.hpp"

namespace eaves::experiment {

// Scatters its argument over the multiples of a page, so that offsets keep their alignment.
Address random_page(std::uint64_t seed);

// The copy of a single loop takes the addresses that were traced, where those advance regularly.
void assign_addresses(Copy& copy, const profile::Profile& profile);

}  // namespace eaves::experiment
