// What a result knows about memory, if accesses were traced, and the columns that show it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "views/merge/tree_merger.hpp"
#include "views/model/rates.hpp"
#include "views/table.hpp"

namespace eaves::views {

void merge_accesses(Model& model, const profile::Profile& profile, const Placement& placement);

// Fails, naming the command that would collect them, unless the result has accesses.
void require_accesses(const Model& model);

// The loops that `name` selects, or without one the result's own --loop, and all loops that run
// inside those. Fails with the nearest loops.
eaves::Table<std::uint8_t, Code> loops_selected(const Model& model, const std::string& name);

// How the accesses were traced, and by which caches the traffic was modelled: two clauses.
std::string describe_tracing(const Model& model);
std::string describe_cache_model(const Model& model);

// Returns the lowest roof over a dot, given its traffic at each cache level. There is none unless
// the traffic of the outermost level is known.
std::optional<Ceiling> bound_of(const Model& model, CodeId id);

// l1_misses, l2_bytes, l3_bytes and dram_bytes of the rows' dots.
void add_cache_columns(Table& table, const Model& model, const PerRow<CodeId>& code);
// The intensity at each level, and the roof that bounds the dot once those are taken into account.
void add_level_columns(Table& table, const Model& model, const PerRow<CodeId>& code);

}  // namespace eaves::views
