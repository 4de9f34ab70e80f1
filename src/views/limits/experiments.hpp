// What the timed copies of a dot's code say about the whole dot.
#pragma once

#include <optional>
#include <set>

#include "analysis/account.hpp"
#include "views/merge/tree_merger.hpp"

namespace eaves::views {

using Variant = profile::Experiment::Variant;

void merge_experiments(Model& model, const profile::Profile& profile, const Placement& placement);

// The CPU time that all of the dot would take as this variant, with its data in L1.
std::optional<double> copy_ns(const Model& model, CodeId id, Variant variant);

// The source lines that have an instruction on a critical chain.
std::set<Location> lines_on_chains(const Model& model);

// Enters the demands of throughput, of the divider and of dependency chains.
void add_core_demands(const Model& model, CodeId id, analysis::Demands& demands);

}  // namespace eaves::views
