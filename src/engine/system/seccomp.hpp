// Emulates seccomp(2). In the kernel, a filter or strict mode would also judge the engine's own
// system calls. So the engine judges the program's calls itself, and refuses, signals or kills as
// the kernel would.
//
// For each filter the kernel gets a stand-in that lets 64-bit calls through. With it, the kernel
// still validates the request, shows the mode in /proc, and serves tracers and listeners.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/thread/thread.hpp"

namespace eaves::engine {

// The result of prctl or seccomp, if the call restricts the thread.
std::optional<std::int64_t> answer_for_seccomp(Engine& engine, Thread& thread,
                                               const SystemCall& call);

enum class Screening : std::uint8_t {
  allowed,
  refused,    // the registers hold its result
  postponed,  // the thread's attention is wanted first
};
// Applies the thread's filters to a call that the program is about to make. May not return.
Screening screen(Engine& engine, Thread& thread, const SystemCall& call);

// The newest filter in force, or null.
const SeccompFilter* filter_of(const Thread& thread);

// Filters are inherited through exec. These need the engine's lock.
std::string pack_filters(const Thread& thread);
const SeccompFilter* unpack_filters(const std::string& packed);
// Gives the kernel the filters themselves, for a program that is about to run natively. Returns 0
// or minus errno.
std::int64_t hand_over_filters(const SeccompFilter* newest);

}  // namespace eaves::engine
