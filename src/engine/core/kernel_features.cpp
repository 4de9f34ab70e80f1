#include "engine/core/kernel_features.hpp"

#include <sys/auxv.h>
#include <sys/utsname.h>

#include <cstring>

namespace eaves::engine {

KernelFeatures KernelFeatures::detect() {
  constexpr unsigned long fsgsbase = 1 << 1;  // HWCAP2_FSGSBASE
  // No interface tells how timers fire, and a trial would take several ticks. So only a kernel that
  // is sure to defer them is relied on. The other way is right on any kernel, and only slower.
  utsname system{};
  uname(&system);
  return {.base_instructions = (getauxval(AT_HWCAP2) & fsgsbase) != 0,
          .defers_cpu_timers = strverscmp(system.release, "5.10") >= 0};
}

}  // namespace eaves::engine
