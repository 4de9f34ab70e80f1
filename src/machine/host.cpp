#include "machine/host.hpp"

#include <cpuid.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>
#include <set>

#include "base/error.hpp"
#include "machine/cgroup.hpp"
#include "machine/kernel.hpp"

namespace eaves::machine {
namespace {

constexpr std::uint32_t most_cpus = 8192;  // that Linux can be built for
using CpuMask = std::array<cpu_set_t, most_cpus / CPU_SETSIZE>;

using Registers = std::array<std::uint32_t, 4>;

Registers cpuid(std::uint32_t leaf) {
  Registers r{};
  __get_cpuid(leaf, &r[0], &r[1], &r[2], &r[3]);
  return r;
}

std::string model_name() {
  const std::array<Registers, 4> brand{cpuid(0x80000002), cpuid(0x80000003), cpuid(0x80000004), {}};
  std::string name = reinterpret_cast<const char*>(&brand);
  name.erase(name.find_last_not_of(' ') + 1);
  name.erase(0, name.find_first_not_of(' '));
  return name;
}

// Hypervisors give many models one name and may hide instruction sets, so the name is not enough.
std::string kind_of(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  const Isa isa = Isa::host();
  const char* level = isa.avx512 ? "avx512" : isa.fma ? "fma" : isa.avx ? "avx" : "sse";
  return fmt::format("{}-{:x}-{}-{}", name, cpuid(1)[0], level, sysconf(_SC_NPROCESSORS_ONLN));
}

CpuMask affinity_mask() {
  CpuMask mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    fail_with_errno("cannot read the affinity mask");
  }
  return mask;
}

std::uint32_t usable_cores_in(const CpuMask& mask) {
  std::set<std::uint32_t> cores;  // each by its first hardware thread
  for (std::uint32_t cpu = 0; cpu < most_cpus; ++cpu) {
    if (!CPU_ISSET_S(cpu, sizeof mask, mask.data())) continue;
    std::uint32_t first = cpu;
    std::ifstream(
        fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu)) >>
        first;
    cores.insert(first);
  }
  const auto quota = cgroup_cpus();
  const auto count = static_cast<std::uint32_t>(cores.size());
  return quota && *quota < count ? static_cast<std::uint32_t>(std::ceil(*quota)) : count;
}

}  // namespace

Machine this_machine() {
  Machine machine{.cpu = model_name(), .cores = usable_cores_in(affinity_mask())};
  machine.kind = kind_of(machine.cpu);
  return machine;
}

std::uint32_t unbound_cores() {
  // The kernel cuts a mask down to the CPUs that are online and in the cgroup's cpuset.
  const CpuMask bound = affinity_mask();
  CpuMask all;
  std::memset(all.data(), 0xff, sizeof all);
  sched_setaffinity(0, sizeof all, all.data());
  const CpuMask allowed = affinity_mask();
  sched_setaffinity(0, sizeof bound, bound.data());
  return usable_cores_in(allowed);
}

bool is_quiet() {
  // After the three averages comes the number of threads that can run now, with the caller.
  double average = 0;
  long runnable = 0;
  std::ifstream("/proc/loadavg") >> average >> average >> average >> runnable;
  return runnable - 1 <= sysconf(_SC_NPROCESSORS_ONLN) / 16;
}

std::uint64_t available_memory_bytes() {
  std::uint64_t bytes = cgroup_memory_bytes().value_or(std::numeric_limits<std::uint64_t>::max());
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) bytes = std::min(bytes, limit.rlim_cur);
  }
  std::ifstream meminfo("/proc/meminfo");
  for (std::string word; meminfo >> word;) {
    if (std::uint64_t kib = 0; word == "MemAvailable:" && meminfo >> kib) {
      return std::min(bytes, kib * 1024);
    }
  }
  return bytes;
}

void pin_to(std::uint32_t cpu) {
  CpuMask mask{};
  CPU_SET_S(cpu, sizeof mask, mask.data());
  sched_setaffinity(0, sizeof mask, mask.data());
}

}  // namespace eaves::machine
