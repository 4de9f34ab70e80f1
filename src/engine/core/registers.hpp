// The general registers and the flags.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace eaves::engine {

// The values are the registers' numbers in machine code.
enum Register : std::uint8_t {
  rax,
  rcx,
  rdx,
  rbx,
  rsp,
  rbp,
  rsi,
  rdi,
  r8,
  r9,
  r10,
  r11,
  r12,
  r13,
  r14,
  r15,
};
constexpr std::size_t register_count = 16;
using Registers = std::array<std::uint64_t, register_count>;

inline constexpr std::array all_registers{rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi,
                                          r8,  r9,  r10, r11, r12, r13, r14, r15};

// A set of registers, one bit each.
using RegisterSet = std::uint16_t;
constexpr RegisterSet only(Register reg) { return static_cast<RegisterSet>(1U << reg); }

// Returns the highest register that is not in `used`, and adds it there. There must be one.
constexpr Register take_unused(RegisterSet& used) {
  const auto reg = static_cast<Register>(register_count - 1 - std::countl_one(used));
  used |= only(reg);
  return reg;
}

// How far below the stack pointer a function may keep data.
constexpr std::uint64_t red_zone_bytes = 128;

constexpr std::uint64_t trap_flag = 0x100;
constexpr std::uint64_t direction_flag = 0x400;
constexpr std::uint64_t resume_flag = 0x10000;
constexpr std::uint64_t alignment_check_flag = 0x40000;

}  // namespace eaves::engine
