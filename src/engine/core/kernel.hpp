// Address arithmetic, and system calls that bypass the C library. Nothing here sets errno or
// touches thread-local storage, so it is safe without the engine's lock and in a signal handler.
#pragma once

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <cstdint>
#include <ctime>
#include <string_view>
#include <type_traits>

#include "base/error.hpp"
#include "base/id.hpp"
#include "engine/core/kernel_abi.hpp"

namespace eaves::engine {

constexpr Address page_bytes = 4096;
constexpr Address kib = 1024;
constexpr Address mib = 1024 * kib;
constexpr Address gib = 1024 * mib;

constexpr Address align_down(Address address, Address unit = page_bytes) {
  return address & ~(unit - 1);
}
constexpr Address align_up(Address address, Address unit = page_bytes) {
  return align_down(address + unit - 1, unit);
}

struct Range {
  Address begin = 0;
  Address end = 0;

  [[nodiscard]] constexpr Address size() const { return end - begin; }
  [[nodiscard]] constexpr bool holds(Address address) const { return address - begin < size(); }
};

template <typename T = std::uint8_t>
T* pointer_to(Address address) {
  return reinterpret_cast<T*>(address);
}

// Converts a pointer or an integer to the value that a register would hold.
template <typename T>
std::uint64_t word(T value) {
  if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>)
    return reinterpret_cast<std::uint64_t>(value);
  else
    return static_cast<std::uint64_t>(value);
}

struct SystemCall {
  std::uint64_t number;
  std::array<std::uint64_t, 6> args;

  // Returns minus errno on failure.
  std::int64_t operator()() const {
    std::int64_t result = 0;
    asm volatile("mov %5, %%r10; mov %6, %%r8; mov %7, %%r9; syscall"
                 : "=a"(result)
                 : "0"(number), "D"(args[0]), "S"(args[1]), "d"(args[2]), "g"(args[3]),
                   "g"(args[4]), "g"(args[5])
                 : "rcx", "r8", "r9", "r10", "r11", "memory");
    return result;
  }
};

template <typename... Args>
std::int64_t system_call(int number, Args... args) {
  return SystemCall{word(number), {word(args)...}}();
}

constexpr bool failed(std::int64_t result) { return result < 0 && result > -4096; }

inline rlimit kernel_limit(int resource) {
  rlimit limit{};
  system_call(SYS_prlimit64, 0, resource, nullptr, &limit);
  return limit;
}

inline std::int64_t set_kernel_limit(int resource, rlimit limit) {
  return system_call(SYS_prlimit64, 0, resource, &limit, nullptr);
}

constexpr int read_write = PROT_READ | PROT_WRITE;

// Maps private, zeroed memory for the engine at exactly `range`, unless something is there already.
bool map_fresh(Range range, int protection);
void unmap(Range range);

std::int64_t now_ns(clockid_t clock);
// The processor's time-stamp counter, which is the clock of events.
inline std::int64_t now_ticks() { return static_cast<std::int64_t>(__builtin_ia32_rdtsc()); }

// Ends the process with one line on stderr. This is for failures after which the engine could not
// run the program faithfully.
[[noreturn]] void give_up(std::string_view why, Status status = Status::failed);

}  // namespace eaves::engine
