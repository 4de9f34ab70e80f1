// Finds the address behind some of the time samples that fall in a page fault. The thread is
// stopped just before the instruction runs again, and its registers then give the address.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

class FaultSampler {
 public:
  struct Access {
    Address address;
    std::uint32_t number;  // its index in x86::accesses_of()
  };

  // This runs in the signal handler.
  void add_sample(Address instruction);
  [[nodiscard]] bool is_pending() const { return pending_ != 0; }
  // The access that faulted, if the thread is about to run that instruction.
  std::optional<Access> take_access(const Thread& thread);

 private:
  volatile Address pending_ = 0;
  std::uint64_t samples_ = 0;
};

}  // namespace eaves::engine
