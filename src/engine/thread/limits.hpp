// Virtualises the resource limits that would constrain the engine along with the program. The
// program sets and reads its own values here, and the kernel's hard limits are never lowered.
//
// The kernel's limits on memory are in force only during the program's own requests for memory, and
// are then raised by what the engine has mapped. So the kernel decides as it would natively.
#pragma once

#include <sys/resource.h>

#include <array>
#include <cstdint>
#include <string>

#include "engine/core/kernel.hpp"

namespace eaves::engine {

// Callers hold the engine's lock, or have halted the other threads.
class Limits {
 public:
  // Starts from the limits that pack() saved before an exec, or else from the kernel's.
  void start(const std::string& packed);
  [[nodiscard]] std::string pack();

  [[nodiscard]] static bool manages(std::uint64_t resource);
  [[nodiscard]] rlimit get(int resource);
  // Returns 0 or minus errno.
  std::int64_t set(int resource, rlimit wanted);

  [[nodiscard]] bool limits_memory() const;
  // Makes a system call that may give the program more memory, with the program's limits in force.
  [[nodiscard]] std::int64_t request_memory(const SystemCall& call) const;

  // Gives the kernel the program's own values, for a program that is about to run natively. A hard
  // limit cannot be raised again, so those are left out unless the exec is sure to succeed.
  void hand_over(bool with_hard_limits) const;
  // Gives the kernel the values under which the engine runs.
  void install();

 private:
  struct Limit {
    int resource;
    rlimit own{RLIM_INFINITY, RLIM_INFINITY};  // as the program sees it
    rlimit installed{};                        // as the kernel has it
  };

  static std::int64_t install(Limit& limit, rlimit own);
  Limit& refreshed(int resource);

  std::array<Limit, 3> limits_{{{RLIMIT_AS}, {RLIMIT_DATA}, {RLIMIT_NOFILE}}};
};

}  // namespace eaves::engine
