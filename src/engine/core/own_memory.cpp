#include "engine/core/own_memory.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <string>

#include "engine/core/descriptors.hpp"

namespace eaves::engine {
namespace {

// Both counts exclude the heap's growth, which own_memory() learns from sbrk().
std::atomic<Address> own_mapped_bytes = 0;
std::atomic<Address> own_data_bytes = 0;
Address measured_heap_end = 0;

void count_own(Address bytes, Sharing sharing) {
  own_mapped_bytes += bytes;
  if (sharing == Sharing::not_shared) own_data_bytes += bytes;
}

}  // namespace

void measure_own_memory() {
  std::ifstream maps("/proc/self/maps");
  own_mapped_bytes = own_data_bytes = 0;
  for (std::string line; std::getline(maps, line);) {
    // The program would have the stack and the kernel's own pages natively too.
    if (line.ends_with(']') && !line.ends_with("[heap]")) continue;
    char* rest = nullptr;
    const Address begin = std::strtoull(line.c_str(), &rest, 16);
    const Address end = std::strtoull(rest + 1, &rest, 16);
    const std::string_view rights(rest + 1, 4);
    count_own(end - begin,
              rights[1] == 'w' && rights[3] == 'p' ? Sharing::not_shared : Sharing::shared);
  }
  measured_heap_end = align_up(word(sbrk(0)));
}

MemoryUse own_memory() {
  const Address heap_growth = align_up(word(sbrk(0))) - measured_heap_end;
  return {own_mapped_bytes + heap_growth, own_data_bytes + heap_growth};
}

bool map_own(const SystemCall& call, Address bytes, Sharing sharing) {
  std::int64_t result = call();
  // Another thread may be making a request for the program, with its memory limits in force.
  for (int attempt = 0; attempt < 8 && result == -ENOMEM; ++attempt) {
    lift_limit(RLIMIT_AS);
    lift_limit(RLIMIT_DATA);
    result = call();
  }
  if (!failed(result)) count_own(bytes, sharing);
  return !failed(result);
}

void unmap_own(Range range, Sharing sharing) {
  system_call(SYS_munmap, range.begin, range.size());
  count_own(-range.size(), sharing);
}

}  // namespace eaves::engine
