// An interpreter for the subset of classic BPF that seccomp allows.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <cstdint>
#include <vector>

namespace eaves::engine {

using BpfProgram = std::vector<sock_filter>;

// What `program`, which the kernel has accepted, returns for a system call.
std::uint32_t run_bpf(const BpfProgram& program, const seccomp_data& call);

}  // namespace eaves::engine
