#include "engine/core/kernel.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "engine/core/own_memory.hpp"

namespace eaves::engine {
namespace {

// The clock_gettime of glibc 2.28 decodes its pointer to the vDSO with a key at %fs, which in a
// signal handler is the program's. So the vDSO is called directly. This is null without one.
const auto vdso_clock_gettime = []() -> decltype(&clock_gettime) {
  void* vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (vdso == nullptr) return nullptr;
  return reinterpret_cast<decltype(&clock_gettime)>(dlsym(vdso, "__vdso_clock_gettime"));
}();

}  // namespace

bool map_fresh(Range range, int protection) {
  constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
  return map_own({SYS_mmap, {range.begin, range.size(), word(protection), flags, word(-1), 0}},
                 range.size(), Sharing::not_shared);
}

void unmap(Range range) { unmap_own(range, Sharing::not_shared); }

std::int64_t now_ns(clockid_t clock) {
  timespec time{};
  if (vdso_clock_gettime != nullptr)
    vdso_clock_gettime(clock, &time);
  else
    system_call(SYS_clock_gettime, clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

void give_up(std::string_view why, Status status) {
  const auto part = [](std::string_view text) {
    return iovec{const_cast<char*>(text.data()), text.size()};
  };
  const std::array line{part("eaves: "), part(why), part("\n")};
  system_call(SYS_writev, STDERR_FILENO, line.data(), line.size());
  for (;;) system_call(SYS_exit_group, static_cast<int>(status));
}

}  // namespace eaves::engine
