#include "cli/options/access.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "cli/options/loop_scope.hpp"
#include "machine/topology.hpp"
#include "memory/geometry.hpp"
#include "views/merge/merger.hpp"
#include "views/model/access_model.hpp"

namespace eaves::cli {
namespace {

// For a cache whose associativity the system does not tell.
constexpr std::uint32_t usual_ways = 8;
// A plain run models these where the system tells nothing. The views name them.
constexpr const char* usual_caches = "32K:8,1M:16,32M:16:8";

// Each rank of an MPI job has a model of its own, and so gets its part of a shared cache. The ranks
// of a node are taken to be spread evenly.
void take_part_of(memory::Level& shared, std::uint64_t cpus_per_core) {
  std::uint64_t on_node = 1;
  for (const char* name :
       {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "SLURM_STEP_TASKS_PER_NODE"}) {
    const char* text = std::getenv(name);
    if (text != nullptr && on_node == 1) on_node = std::strtoul(text, nullptr, 10);
  }
  const std::uint64_t cpus = std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L);
  const std::uint64_t ranks = std::clamp<std::uint64_t>(
      (on_node * shared.cores * cpus_per_core + cpus - 1) / cpus, 1, shared.cores);
  shared.bytes =
      std::max<std::uint64_t>(shared.sets() / ranks, 1) * shared.ways * memory::line_bytes;
  shared.cores /= static_cast<std::uint32_t>(ranks);
}

void describe_this_machine(capture::Tracing& tracing) {
  const std::vector<machine::Core> cores = machine::usable_cores();
  memory::Geometry geometry;
  for (const machine::Cache& cache : cores.front().caches) {
    const std::uint32_t ways =
        cache.ways != 0 ? std::min(cache.ways, memory::most_ways) : usual_ways;
    const std::uint64_t set_bytes = ways * memory::line_bytes;
    if (geometry.size() == memory::most_levels || cache.size_bytes < set_bytes) break;
    geometry.push_back({cache.size_bytes / set_bytes * set_bytes, ways});
  }
  if (geometry.empty() && !tracing.is_light)
    fail("this system does not tell its caches; describe them with --cache");
  if (geometry.empty()) {
    tracing.caches = usual_caches;
    return;
  }
  const std::size_t last = geometry.size() - 1;
  if (last != 0) geometry[last].cores = std::max(cores.front().caches[last].cores, 1U);
  take_part_of(geometry[last], cores.front().all_cpus.size());
  tracing.caches = memory::to_text(geometry);

  std::vector<std::uint32_t> cache_of_cpu;
  for (const machine::Core& core : cores) {
    for (const std::uint32_t cpu : core.all_cpus) {
      cache_of_cpu.resize(std::max<std::size_t>(cache_of_cpu.size(), cpu + 1));
      if (last < core.caches.size()) cache_of_cpu[cpu] = core.caches[last].index;
    }
  }
  for (const std::uint32_t index : cache_of_cpu) tracing.cache_of_cpu += fmt::format("{},", index);
}

capture::HugePages huge_pages_here() {
  std::string choices;
  std::getline(std::ifstream("/sys/kernel/mm/transparent_hugepage/enabled"), choices);
  if (choices.find("[always]") != std::string::npos) return capture::HugePages::always;
  return choices.find("[madvise]") != std::string::npos ? capture::HugePages::on_request
                                                        : capture::HugePages::never;
}

}  // namespace

Options AccessOptions::options() {
  return {
      {.names = "--access",
       .value = "MODE",
       .help = "Trace more memory accesses than a plain run does, or all, or none",
       .target = &mode,
       .choices = {"light", "bursts", "exact", "off"},
       .if_bare = "bursts"},
      {"--loop", "NAME", "Narrow accesses to the loop at this FILE:LINE, or to a function", &loop},
      {"--cache", "LEVELS", "Model other caches, such as 48K:12,2M:16,96M:16:8", &caches},
      {"--no-stack-variables", "", "Do not name variables on the stack", &no_stack_variables},
      {"--no-heap-variables", "", "Do not follow allocations", &no_heap_variables}};
}

capture::Tracing AccessOptions::settings() const {
  if (mode == "off") {
    if (!loop.empty() || !caches.empty() || no_stack_variables || no_heap_variables) {
      fail(
          "--loop, --cache, --no-stack-variables and --no-heap-variables cannot go with "
          "--access=off");
    }
    return {};
  }
  capture::Tracing tracing{.exact = mode == "exact",
                           .is_light = mode == "light",
                           .stack_variables = !no_stack_variables,
                           .heap_variables = !no_heap_variables,
                           .huge_pages = huge_pages_here()};
  if (caches.empty()) {
    describe_this_machine(tracing);
  } else {
    tracing.caches = memory::to_text(memory::parse_geometry(caches));
  }
  return tracing;
}

void AccessOptions::fit_last_level(capture::Tracing& tracing,
                                   const machine::Constants& constants) const {
  if (!tracing.is_light || !caches.empty() || !(constants.usable_l3_share > 0)) return;
  memory::Geometry geometry = memory::parse_geometry(tracing.caches);
  if (geometry.size() != memory::most_levels) return;
  memory::Level& last = geometry.back();
  const auto sets =
      static_cast<std::uint64_t>(static_cast<double>(last.sets()) * constants.usable_l3_share);
  last.bytes = std::clamp<std::uint64_t>(sets, 1, last.sets()) * last.ways * memory::line_bytes;
  tracing.caches = memory::to_text(geometry);
}

void AccessOptions::confine(capture::Tracing& tracing, const launch::Program& program) const {
  if (tracing.exact && !loop.empty())
    tracing.symbols = views::join(symbols_holding(program, loop), "\n");
}

std::optional<Error> AccessOptions::narrow(profile::Profile& profile,
                                           const capture::Tracing& tracing) const {
  profile.tracing.has_other_caches = !caches.empty();
  // In an MPI job the loop may have run on another rank. A report sees them all.
  if (!loop.empty() && profile.run.world_size == 1) {
    views::Merger merger;
    merger.add(profile);
    try {
      views::loops_selected(std::move(merger).finish(), loop);
    } catch (const Error& error) {
      return Error(fmt::format("{}. The result covers all loops{} instead", error.what(),
                               tracing.symbols.empty() ? "" : " of the function there"));
    }
  }
  profile.tracing.loop = loop;
  return std::nullopt;
}

}  // namespace eaves::cli
