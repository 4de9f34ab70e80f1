// Time samples as evidence of memory latency, where the cache model accounts for too little.
//
// A sample goes to the instruction that holds up all later ones. So the time of an instruction with
// irregular addresses is that of its misses, as far as it exceeds all that the row has other
// explanations for. The same holds for all accesses of a row whose misses are set conflicts. The
// model falls short if a level did not settle in a short run, if other programs take the cache, or
// if fences keep misses from overlapping.
#pragma once

#include "analysis/account.hpp"
#include "views/merge/tree_merger.hpp"

namespace eaves::views {

void merge_sampled_misses(Model& model, const profile::Profile& profile,
                          const Placement& placement);

// Returns the account with a longer demand of latency, or else as it is.
analysis::Account with_sampled_misses(const Model& model, CodeId id, analysis::Account account);

}  // namespace eaves::views
