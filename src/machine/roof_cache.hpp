// Roofs kept between runs: one private file for each kind of machine and number of usable cores.
//
// Files lie in $XDG_CACHE_HOME/eaves or ~/.cache/eaves, or else in a private temporary folder. They
// are replaced atomically. A damaged file counts as absent, and one that cannot be written costs a
// new measurement later, so nothing here fails because of the cache.
//
// Roofs that were measured on a busy machine are provisional. They are cached, so that a machine
// which is always busy does not measure for every run, and measured again once it is quiet.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "machine/host.hpp"
#include "machine/measure.hpp"
#include "machine/roofs.hpp"

namespace eaves::machine {

// What is cached for exactly this kind and number of cores; may be empty.
std::vector<Roof> cached_roofs(const Machine& machine);

// What is cached for this kind under the most cores; may be empty. For a result that was made on
// another machine, or by a process that its launcher had bound to a part of this one.
std::vector<Roof> cached_roofs_of_kind(std::string_view kind);

// Replaces what is cached for `machine`. `attempts` says how many measurements in a row, up to
// this one, have given provisional roofs.
void cache_roofs(const Machine& machine, const std::vector<Roof>& roofs, int attempts = 1);

struct RoofRequest {
  std::uint32_t threads = 0;  // a thread count wanted beside one and all; 0 for none
  bool refresh = false;       // forget what is cached
  Progress progress;          // not called unless something has to be measured
  std::chrono::milliseconds time = measuring_time;
  std::function<bool()> is_quiet = machine::is_quiet;  // asked only if the cached are provisional
};

// All cached roofs of `machine`, which is this_machine(), after measuring and caching those that
// are missing or provisional for one thread, all usable cores and `request.threads`. Processes that
// share a cache take turns, so that they neither disturb nor repeat each other's measurement.
std::vector<Roof> obtain_roofs(const Machine& machine, const RoofRequest& request = {});

}  // namespace eaves::machine
