#include "engine/system/bpf.hpp"

#include <array>
#include <cstring>

namespace eaves::engine {
namespace {

std::uint32_t calculate(unsigned operation, std::uint32_t a, std::uint32_t operand) {
  switch (operation) {
    case BPF_ADD: return a + operand;
    case BPF_SUB: return a - operand;
    case BPF_MUL: return a * operand;
    case BPF_DIV: return a / operand;
    case BPF_OR: return a | operand;
    case BPF_AND: return a & operand;
    case BPF_XOR: return a ^ operand;
    case BPF_LSH: return a << operand % 32;
    case BPF_RSH: return a >> operand % 32;
    default: return -a;
  }
}

// How many instructions a jump skips.
std::uint32_t distance(const sock_filter& jump, std::uint32_t a, std::uint32_t operand) {
  switch (BPF_OP(jump.code)) {
    case BPF_JEQ: return a == operand ? jump.jt : jump.jf;
    case BPF_JGT: return a > operand ? jump.jt : jump.jf;
    case BPF_JGE: return a >= operand ? jump.jt : jump.jf;
    case BPF_JSET: return (a & operand) != 0 ? jump.jt : jump.jf;
    default: return jump.k;
  }
}

using BpfMemory = std::array<std::uint32_t, BPF_MEMWORDS>;

std::uint32_t loaded_word(const sock_filter& load, const seccomp_data& call,
                          const BpfMemory& memory) {
  std::uint32_t value = load.k;
  if (BPF_MODE(load.code) == BPF_ABS)
    std::memcpy(&value, reinterpret_cast<const char*>(&call) + load.k, sizeof value);
  if (BPF_MODE(load.code) == BPF_MEM) value = memory[load.k];
  if (BPF_MODE(load.code) == BPF_LEN) value = sizeof call;
  return value;
}

}  // namespace

std::uint32_t run_bpf(const BpfProgram& program, const seccomp_data& call) {
  std::uint32_t a = 0;
  std::uint32_t x = 0;
  BpfMemory memory{};
  for (std::size_t next = 0; next < program.size();) {
    const sock_filter& step = program[next++];
    const std::uint32_t operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
    switch (BPF_CLASS(step.code)) {
      case BPF_LD: a = loaded_word(step, call, memory); break;
      case BPF_LDX: x = loaded_word(step, call, memory); break;
      case BPF_ST: memory[step.k] = a; break;
      case BPF_STX: memory[step.k] = x; break;
      case BPF_ALU:
        if (BPF_OP(step.code) == BPF_DIV && operand == 0) return 0;
        a = calculate(BPF_OP(step.code), a, operand);
        break;
      case BPF_JMP: next += distance(step, a, operand); break;
      case BPF_RET: return BPF_RVAL(step.code) == BPF_A ? a : step.k;
      default: BPF_MISCOP(step.code) == BPF_TAX ? x = a : a = x;
    }
  }
  return SECCOMP_RET_KILL_PROCESS;
}

}  // namespace eaves::engine
