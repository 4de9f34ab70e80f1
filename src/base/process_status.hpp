// What /proc/PID/stat says of a process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

namespace eaves {

struct ProcessStatus {
  bool is_zombie = false;
  pid_t parent = 0;
  std::int64_t threads = 0;
  std::uint64_t start_ticks = 0;  // since the boot; it tells two processes of one id apart

  // Returns nothing if there is no such process.
  static std::optional<ProcessStatus> of(pid_t pid);
};

}  // namespace eaves
