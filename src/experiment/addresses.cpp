#include "experiment/addresses.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

namespace eaves::experiment {
namespace {

// Follows sums, products and moves. Any other result is a random function of its inputs.
class Evaluator {
 public:
  Evaluator() {
    for (Address& value : registers_) value = random_page(++seeds_);
  }

  // Returns the address that the step accesses, if it has one.
  Address run(const Step& step) {
    if (step.follows_gap) {
      for (int number = 0; number < general_registers; ++number) {
        if (caller_saved[number]) registers_[number] = random_page(++seeds_);
      }
    }
    const Operation& operation = *step.operation;
    const Address address =
        operation.memory >= 0 ? address_of(operation, operation.operands[operation.memory]) : 0;
    if (operation.stores || (operation.writes & all_general).any()) {
      const Address result = result_of(operation);
      if (operation.stores) memory_[address] = result;
      for (int number = 0; number < general_registers; ++number) {
        if (operation.writes[number]) registers_[number] = result;
      }
    }
    registers_[Xbyak::Operand::RSP] += step.stack_step;
    return address;
  }

 private:
  static constexpr Registers all_general{0xffff};

  // A vector has a new value whenever it is read.
  Address value_of(ZydisRegister part) {
    const int number = number_of(part);
    if (number < 0) return 0;
    return number < general_registers ? registers_[number] : random_page(++seeds_);
  }

  Address address_of(const Operation& operation, const ZydisDecodedOperand& operand) {
    const ZydisDecodedOperandMem& memory = operand.mem;
    const Address base =
        memory.base == ZYDIS_REGISTER_RIP ? operation.instruction.end() : value_of(memory.base);
    return base + value_of(memory.index) * memory.scale + memory.disp.value;
  }

  Address value_of(const Operation& operation, const ZydisDecodedOperand& operand) {
    if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) return operand.imm.value.u;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) return value_of(operand.reg.value);
    const Address address = address_of(operation, operand);
    if (operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN) return address;
    const auto stored = memory_.find(address);
    return stored != memory_.end() ? stored->second : random_page(address);
  }

  Address result_of(const Operation& operation) {
    const auto operand = [&](int index) { return value_of(operation, operation.operands[index]); };
    const int count = operation.instruction.info.operand_count_visible;
    switch (operation.mnemonic()) {
      case ZYDIS_MNEMONIC_MOV:
      case ZYDIS_MNEMONIC_MOVSXD:
      case ZYDIS_MNEMONIC_CDQE:
      case ZYDIS_MNEMONIC_LEA: return operand(1);
      case ZYDIS_MNEMONIC_ADD: return operand(0) + operand(1);
      case ZYDIS_MNEMONIC_SUB: return operand(0) - operand(1);
      case ZYDIS_MNEMONIC_INC: return operand(0) + 1;
      case ZYDIS_MNEMONIC_DEC: return operand(0) - 1;
      case ZYDIS_MNEMONIC_NEG: return -operand(0);
      case ZYDIS_MNEMONIC_SHL: return operand(0) << (operand(1) & 63);
      case ZYDIS_MNEMONIC_IMUL:
        if (count > 1) return operand(count - 2) * operand(count - 1);
        break;
      default: break;
    }
    if (operation.reads.none() && !operation.loads) return 0;  // as after xor with itself
    Address hash = operation.mnemonic();
    for (int index = 0; index < std::ssize(operation.operands); ++index) {
      if ((operation.operands[index].actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0)
        hash = random_page(hash + operand(index));
    }
    return operation.reads[flags_register] ? random_page(hash + ++seeds_) : hash;
  }

  std::array<Address, general_registers> registers_{};
  std::unordered_map<Address, Address> memory_;
  std::uint64_t seeds_ = 0;
};

// Null unless the step's address was seen to advance by the same distance in each iteration.
const profile::MemoryOperand* traced_operand(const Step& step, const profile::Profile& profile) {
  if (!step.has_address() || !step.source || step.stack_step != 0) return nullptr;
  const auto place = [](const auto& row) { return std::pair(row.module, row.offset); };
  const auto found = std::ranges::lower_bound(profile.operands, place(*step.source), {}, place);
  const bool is_known = found != profile.operands.end() && place(*found) == place(*step.source);
  return is_known && found->is_regular ? &*found : nullptr;
}

void use_traced_addresses(const Copy& copy, const profile::Profile& profile,
                          std::vector<Address>& two_passes) {
  std::set<profile::LoopId> loops;
  for (const Step& step : copy) {
    if (step.source) loops.insert(step.source->loop);
  }
  if (loops.size() != 1 || !*loops.begin()) return;
  std::int64_t iteration = 0;
  for (std::size_t at = 0; at < two_passes.size(); ++at) {
    const Step& step = copy[at % copy.size()];
    iteration += step.starts_iteration ? 1 : 0;
    if (const profile::MemoryOperand* operand = traced_operand(step, profile))
      two_passes[at] = operand->address + iteration * operand->step_bytes;
  }
}

// A load of what the pass before has stored is moved to where this pass stores that, so that a
// chain through memory goes on from pass to pass, although all passes use the same addresses.
void link_loads(Copy& copy, const std::vector<Address>& two_passes) {
  constexpr Address granule = 4;
  const int size = static_cast<int>(copy.size());
  for (int i = 0; i < size; ++i) copy[i].address = two_passes[size + i];
  std::unordered_map<Address, int> stores;
  for (int at = 0; at < 2 * size; ++at) {
    Step& step = copy[at % size];
    if (!step.has_address()) continue;
    const Address first = two_passes[at] / granule;
    const Address count = (step.operation->memory_bytes + granule - 1) / granule;
    int latest = -1;
    for (Address i = first; i != first + count; ++i) {
      if (const auto store = stores.find(i); store != stores.end())
        latest = std::max(latest, store->second);
      if (step.operation->stores) stores[i] = at;
    }
    if (at < size || !step.operation->loads || latest < at - size) continue;
    step.producer = latest % size;
    step.address = copy[step.producer].address + (two_passes[at] - two_passes[latest]);
  }
}

}  // namespace

Address random_page(std::uint64_t seed) {
  constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
  for (int round = 0; round < 3; ++round) seed = (seed ^ (seed >> 29)) * golden_ratio + 1;
  return seed & ~Address{0xfff};
}

void assign_addresses(Copy& copy, const profile::Profile& profile) {
  Evaluator evaluator;
  std::vector<Address> two_passes;
  two_passes.reserve(2 * copy.size());
  for (int pass = 0; pass < 2; ++pass) {
    for (const Step& step : copy) two_passes.push_back(evaluator.run(step));
  }
  use_traced_addresses(copy, profile, two_passes);
  link_loads(copy, two_passes);
}

}  // namespace eaves::experiment
