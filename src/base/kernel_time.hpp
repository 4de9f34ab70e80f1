// The part of some sampled CPU time that the kernel spent on the program's behalf.
#pragma once

#include <cstdint>

namespace eaves {

struct KernelTime {
  std::int64_t call_ns = 0;   // in system calls
  std::int64_t fault_ns = 0;  // in page faults
  // The part of `fault_ns` for faults that did not raise the process' peak memory. They bring in
  // pages that replace others which the program has given back.
  std::int64_t refault_ns = 0;
  // A thread's exact number of faults is shared among its samples that fell in one.
  std::int64_t faults = 0;

  KernelTime& operator+=(const KernelTime& other) {
    call_ns += other.call_ns;
    fault_ns += other.fault_ns;
    refault_ns += other.refault_ns;
    faults += other.faults;
    return *this;
  }
};

}  // namespace eaves
