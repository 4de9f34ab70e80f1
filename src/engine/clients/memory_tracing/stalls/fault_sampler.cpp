#include "engine/clients/memory_tracing/stalls/fault_sampler.hpp"

#include "engine/code/step.hpp"
#include "x86/access.hpp"

namespace eaves::engine {
namespace {

// Stopping the thread takes some tens of microseconds. A short process is spared that altogether.
constexpr std::uint64_t fault_samples_ignored = 4;
constexpr std::uint64_t fault_samples_all_taken = 64;
constexpr std::uint64_t fault_samples_per_later_one = 5;

std::uint64_t value_in(const Thread& thread, ZydisRegister reg) {
  const bool is_general = ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64;
  return is_general ? thread.regs[reg - ZYDIS_REGISTER_RAX] : 0;
}

}  // namespace

void FaultSampler::add_sample(Address instruction) {
  ++samples_;
  if (samples_ > fault_samples_ignored &&
      (samples_ <= fault_samples_all_taken || samples_ % fault_samples_per_later_one == 0))
    pending_ = instruction;
}

std::optional<FaultSampler::Access> FaultSampler::take_access(const Thread& thread) {
  const Address instruction = pending_;
  pending_ = 0;
  if (instruction != thread.target) return {};
  const std::optional<Step> step = read_step(instruction, align_up(instruction + 1));
  if (!step) return {};
  const auto accesses = x86::accesses_of(step->instruction, step->instruction.operands(),
                                         x86::value_probe_of(step->instruction));
  if (accesses.empty() || accesses.back().pushes_or_pops) return {};
  // Of the two accesses of a copy, the write comes last, and is the likelier to meet a new page.
  const ZydisDecodedOperandMem& operand = accesses.back().operand;
  const Address base =
      operand.base == ZYDIS_REGISTER_RIP ? step->end() : value_in(thread, operand.base);
  return Access{base + value_in(thread, operand.index) * operand.scale + word(operand.disp.value) +
                    (operand.segment == ZYDIS_REGISTER_FS ? thread.fs_base : 0),
                static_cast<std::uint32_t>(accesses.size() - 1)};
}

}  // namespace eaves::engine
