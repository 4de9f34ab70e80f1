// What the running kernel can do, where the engine has a way for kernels that cannot.
#pragma once

namespace eaves::engine {

struct KernelFeatures {
  // Whether the instructions that set the bases of %fs and %gs (FSGSBASE) are enabled. If not, the
  // engine calls arch_prctl. The program then has no other way either, so its FS base is always the
  // one that the engine has noted at that call.
  bool base_instructions = false;
  // Whether a timer on a CPU clock fires only on the way back to user mode. If not, its signal can
  // interrupt a system call.
  bool defers_cpu_timers = false;

  static KernelFeatures detect();
};

// This is set once, before any code is emitted.
inline KernelFeatures kernel_features;

}  // namespace eaves::engine
