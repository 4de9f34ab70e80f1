#include "machine/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/error.hpp"

namespace eaves::machine {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Topology load_topology() {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) fail_with_errno("cannot start hwloc");
  Topology topology(raw, &hwloc_topology_destroy);
  // The CPUs that we may not use still share caches with ours, but hwloc must not visit them.
  hwloc_topology_set_flags(
      raw, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (hwloc_topology_load(raw) != 0) fail_with_errno("cannot read this machine's topology");
  return topology;
}

int core_depth(hwloc_topology_t topology) {
  return hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
}

std::vector<Cache> caches_of(hwloc_topology_t topology, hwloc_obj_t core) {
  std::vector<Cache> caches;
  for (hwloc_obj_t object = core->parent; object; object = object->parent) {
    if (!hwloc_obj_type_is_dcache(object->type) || object->attr->cache.size == 0) continue;
    const auto& attributes = object->attr->cache;
    Cache cache{.level = attributes.depth,
                .size_bytes = attributes.size,
                .line_bytes = attributes.linesize,
                .cores = hwloc_get_nbobjs_inside_cpuset_by_depth(topology, object->cpuset,
                                                                 core_depth(topology)),
                .index = object->logical_index};
    if (attributes.associativity >= 0) {
      cache.ways = attributes.associativity;
    } else if (cache.line_bytes > 0) {  // fully associative
      cache.ways = cache.size_bytes / cache.line_bytes;
    }
    caches.push_back(cache);
  }
  return caches;
}

// Sorts fast cores first, and then takes one from each package, and from each cache within those,
// before a second from any.
std::vector<int> order_of(hwloc_topology_t topology, hwloc_obj_t core) {
  // hwloc lists the kinds of core from the slowest to the fastest.
  std::vector order{-std::max(0, hwloc_cpukinds_get_by_cpuset(topology, core->cpuset, 0))};
  for (hwloc_obj_t object = core; object; object = object->parent) {
    order.push_back(static_cast<int>(object->sibling_rank));
  }
  return order;
}

}  // namespace

std::vector<Core> usable_cores() {
  const Topology owner = load_topology();
  hwloc_topology_t topology = owner.get();
  const Bitmap mask(hwloc_bitmap_alloc(), &hwloc_bitmap_free);
  const Bitmap usable(hwloc_bitmap_alloc(), &hwloc_bitmap_free);
  if (hwloc_get_cpubind(topology, mask.get(), HWLOC_CPUBIND_THREAD) != 0) {
    fail_with_errno("cannot read the affinity mask");
  }

  std::vector<std::pair<std::vector<int>, Core>> ordered;
  for (hwloc_obj_t core = hwloc_get_obj_by_depth(topology, core_depth(topology), 0); core;
       core = core->next_cousin) {
    hwloc_bitmap_and(usable.get(), mask.get(), core->cpuset);
    if (const int cpu = hwloc_bitmap_first(usable.get()); cpu >= 0) {
      ordered.emplace_back(order_of(topology, core),
                           Core{static_cast<std::uint32_t>(cpu), caches_of(topology, core)});
      for (int each = cpu; each >= 0; each = hwloc_bitmap_next(usable.get(), each)) {
        ordered.back().second.all_cpus.push_back(static_cast<std::uint32_t>(each));
      }
    }
  }
  std::ranges::sort(ordered, [](const auto& a, const auto& b) { return a.first < b.first; });

  std::vector<Core> cores;
  cores.reserve(ordered.size());
  for (auto& [order, core] : ordered) cores.push_back(std::move(core));
  return cores;
}

}  // namespace eaves::machine
