// Finds the dependency chains that run from one iteration of a copy to the next, and cuts them.
#pragma once

#include <set>

#include "experiment/copy.hpp"

namespace eaves::experiment {

// The program's instructions on the longest chain.
std::set<const profile::Disassembly*> critical_chain(const Copy& copy);

// Each iteration starts from constants in place of the results of the one before. Induction
// variables stay. There is no such copy if there is no chain.
std::optional<Copy> without_chains(const Copy& copy, OperationPool& pool);

// Cuts the chains that lead through code which the copy lacks, and which may well end them.
void cut_at_gaps(Copy& copy, OperationPool& pool);

}  // namespace eaves::experiment
