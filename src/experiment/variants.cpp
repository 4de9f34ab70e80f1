#include "experiment/variants.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>
#include <string_view>

#include "experiment/addresses.hpp"

namespace eaves::experiment {
namespace {

using Generator = Xbyak::CodeGenerator;
using Kind = isa::Operation;

// `substitute` returns the operation that takes the place of another, or null to keep that.
template <typename Substitute>
std::optional<Copy> substituted(Copy copy, Substitute substitute) {
  std::map<const Operation*, const Operation*> known;
  bool is_changed = false;
  for (Step& step : copy) {
    const auto [entry, is_new] = known.try_emplace(step.operation);
    if (is_new) entry->second = substitute(*step.operation);
    if (!entry->second) continue;
    step.operation = entry->second;
    is_changed = true;
  }
  return is_changed ? std::optional(std::move(copy)) : std::nullopt;
}

ZydisMnemonic multiplication_for(ZydisMnemonic division) {
  switch (division) {
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV: return ZYDIS_MNEMONIC_MUL;
    case ZYDIS_MNEMONIC_DIVSD:
    case ZYDIS_MNEMONIC_SQRTSD: return ZYDIS_MNEMONIC_MULSD;
    case ZYDIS_MNEMONIC_DIVSS:
    case ZYDIS_MNEMONIC_SQRTSS: return ZYDIS_MNEMONIC_MULSS;
    case ZYDIS_MNEMONIC_DIVPD: return ZYDIS_MNEMONIC_MULPD;
    case ZYDIS_MNEMONIC_DIVPS: return ZYDIS_MNEMONIC_MULPS;
    case ZYDIS_MNEMONIC_VDIVSD:
    case ZYDIS_MNEMONIC_VSQRTSD: return ZYDIS_MNEMONIC_VMULSD;
    case ZYDIS_MNEMONIC_VDIVSS:
    case ZYDIS_MNEMONIC_VSQRTSS: return ZYDIS_MNEMONIC_VMULSS;
    case ZYDIS_MNEMONIC_VDIVPD: return ZYDIS_MNEMONIC_VMULPD;
    case ZYDIS_MNEMONIC_VDIVPS: return ZYDIS_MNEMONIC_VMULPS;
    // These have one source only, so a move stands for them.
    case ZYDIS_MNEMONIC_SQRTPD:
    case ZYDIS_MNEMONIC_SQRTPS: return ZYDIS_MNEMONIC_MOVUPS;
    case ZYDIS_MNEMONIC_VSQRTPD: return ZYDIS_MNEMONIC_VMOVUPD;
    case ZYDIS_MNEMONIC_VSQRTPS: return ZYDIS_MNEMONIC_VMOVUPS;
    default: return ZYDIS_MNEMONIC_INVALID;
  }
}

const Operation& no_operation(OperationPool& pool) {
  return pool.assembled([](Generator& a) { a.nop(); });
}

void move_vector(Generator& a, const Operation& like, const Xbyak::Xmm& to,
                 const Xbyak::Operand& from) {
  like.is_legacy() ? a.movups(to, from) : a.vmovups(to, from);
}

// The program's instruction that follows that of a step. Every copy has one.
const profile::Disassembly& next_source(const Copy& copy, std::size_t at) {
  do {
    at = (at + 1) % copy.size();
  } while (!copy[at].source);
  return *copy[at].source;
}

// The registers that depend on each branch that goes both ways, and stays in its own loop.
std::map<const profile::Disassembly*, Registers> selected_registers(const Copy& copy) {
  // A side has the registers that each of its instructions writes, by the instruction's text.
  using Side = std::map<std::string_view, Registers>;
  std::map<const profile::Disassembly*, std::map<bool, Side>> branches;
  for (std::size_t i = 0; i < copy.size(); ++i) {
    const profile::Disassembly* branch = copy[i].source;
    if (!branch || !copy[i].operation->is_branch() || next_source(copy, i).loop != branch->loop)
      continue;
    Side& side = branches[branch][copy[i].jumps];
    // The two sides have met again where an instruction runs as often as the branch.
    for (const Step& later : std::span(copy).subspan(i + 1)) {
      if (!later.source) continue;
      if (later.starts_iteration || later.source->executions >= branch->executions) break;
      side[later.source->text] = later.operation->writes;
    }
  }
  std::map<const profile::Disassembly*, Registers> selected;
  for (const auto& [branch, sides] : branches) {
    if (sides.size() != 2) continue;
    Registers& registers = selected[branch];
    // Compilers put the end of a loop's body on both sides, and that needs no select.
    for (const auto& [jumps, side] : sides) {
      for (const auto& [text, writes] : side) {
        if (!sides.at(!jumps).contains(text)) registers |= writes;
      }
    }
  }
  return selected;
}

// Tells which divisions of a copy have a divisor that is not new.
class Divisors {
 public:
  explicit Divisors(const Copy& copy) {
    for (const Step& step : copy) changing_ |= step.operation->writes;
    for (std::size_t number = 0; number < values_.size(); ++number) {
      values_[number] = number;
      if (!changing_[number]) seen_.insert(number);
    }
  }

  // This has to see every step in order. `original` is the step's instruction in the program.
  bool is_repeated(const Step& step, const Operation& original) {
    const bool divides =
        original.kind.operation == Kind::divide || step.constant == Step::Constant::divisor;
    const Address input = last_input(step, original);
    const bool is_move = original.kind.operation == Kind::move && step.producer < 0;
    for (std::size_t number = 0; number < values_.size(); ++number) {
      if (step.operation->writes[number]) values_[number] = is_move ? input : random_page(++count_);
    }
    return divides && !seen_.insert(input).second;
  }

 private:
  // A loaded value is known by its address.
  Address last_input(const Step& step, const Operation& original) {
    const int count = original.instruction.info.operand_count_visible;
    const int number = count > 0 && original.operands[count - 1].type == ZYDIS_OPERAND_TYPE_REGISTER
                           ? number_of(original.operands[count - 1].reg.value)
                           : -1;
    if (number >= 0) return values_[number];
    if (!original.loads || step.producer >= 0)
      return step.producer >= 0 ? random_page(step.address + step.producer) : random_page(++count_);
    const bool is_fixed = (original.address_reads & changing_).none();
    if (is_fixed) seen_.insert(step.address);
    return is_fixed || step.has_address() ? step.address : random_page(++count_);
  }

  Registers changing_;
  std::array<Address, Registers().size()> values_{};
  std::set<Address> seen_;
  std::uint64_t count_ = 0;
};

}  // namespace

std::optional<Copy> without_divisions(const Copy& copy, OperationPool& pool) {
  return substituted(copy, [&](const Operation& operation) {
    const ZydisMnemonic mnemonic = multiplication_for(operation.mnemonic());
    return mnemonic == ZYDIS_MNEMONIC_INVALID ? nullptr : &pool.renamed(operation, mnemonic);
  });
}

std::optional<Copy> without_repeated_divisions(const Copy& copy, OperationPool& pool) {
  const std::optional<Copy> multiplying = without_divisions(copy, pool);
  if (!multiplying) return {};
  Divisors divisors(copy);
  // The remainder by a constant also takes a shift, a second multiplication and a subtraction.
  const Copy remainder{{&pool.assembled([](Generator& a) { a.shr(a.edx, 1); })},
                       {&pool.assembled([](Generator& a) { a.imul(a.edx, a.edx, 3); })},
                       {&pool.assembled([](Generator& a) { a.sub(a.edx, a.eax); })}};
  Copy result;
  bool is_changed = false;
  for (std::size_t i = 0; i < copy.size(); ++i) {
    const Step& step = copy[i];
    const bool is_integer = step.constant == Step::Constant::divisor;
    const bool is_repeated =
        divisors.is_repeated(step, is_integer ? pool.decoded(step.source->bytes) : *step.operation);
    result.push_back(is_repeated ? (*multiplying)[i] : step);
    if (is_repeated && is_integer) result.insert(result.end(), remainder.begin(), remainder.end());
    is_changed |= is_repeated;
  }
  return is_changed ? std::optional(std::move(result)) : std::nullopt;
}

std::optional<Copy> without_conversions(const Copy& copy, OperationPool& pool) {
  return substituted(copy, [&](const Operation& operation) -> const Operation* {
    const std::vector<int> written = vectors_in(operation.writes);
    if (operation.kind.operation != Kind::convert || written.empty()) return nullptr;
    const Xbyak::Xmm result(written.front());
    const ZydisDecodedOperand& source =
        operation.operands[operation.instruction.info.operand_count_visible - 1];
    const int input = operation.loads ? -1 : number_of(source.reg.value) - first_vector;
    return &pool.assembled([&](Generator& a) {
      if (!operation.loads)
        return move_vector(a, operation, result, input >= 0 ? Xbyak::Xmm(input % 32) : result);
      operation.is_legacy() ? a.movss(result, a.ptr[operation.place()])
                            : a.vmovss(result, a.ptr[operation.place()]);
    });
  });
}

std::optional<Copy> without_gathers(const Copy& copy, OperationPool& pool) {
  return substituted(copy, [&](const Operation& operation) -> const Operation* {
    if (operation.kind.operation != Kind::gather) return nullptr;
    const ZydisRegister data = operation.operands[operation.stores ? 2 : 0].reg.value;
    const Xbyak::Xmm vector =
        vector_of(number_of(data) - first_vector,
                  ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, data) / 8);
    return &pool.assembled([&](Generator& a) {
      const Xbyak::Address place = a.ptr[operation.place()];
      operation.stores ? a.vmovups(place, vector) : a.vmovups(vector, place);
    });
  });
}

std::optional<Copy> without_spills(const Copy& copy, OperationPool& pool) {
  const auto is_slot = [](const Step& step) {
    const Operation& operation = *step.operation;
    return step.has_address() && step.stack_step == 0 && operation.address_reads.count() == 1 &&
           (operation.address_reads[Xbyak::Operand::RSP] ||
            operation.address_reads[Xbyak::Operand::RBP]);
  };
  std::map<const Operation*, std::set<Address>> addresses;
  for (const Step& step : copy) {
    if (is_slot(step)) addresses[step.operation].insert(step.address);
  }
  // An instruction that uses a slot as an operand stays, but no longer waits for a store.
  Copy result;
  for (const Step& step : copy) {
    const bool is_spill = is_slot(step) && addresses[step.operation].size() == 1 &&
                          step.operation->kind.operation == Kind::move;
    if (!is_spill) result.push_back(step);
  }
  if (result.size() == copy.size()) return {};
  if (result.empty()) result.push_back({&no_operation(pool)});
  return result;
}

std::optional<Copy> without_branches(const Copy& copy, OperationPool& pool) {
  std::map<const profile::Disassembly*, Copy> selects;
  for (const auto& [branch, registers] : selected_registers(copy)) {
    Copy& steps = selects[branch];
    for (int number = 0; number < general_registers; ++number) {
      const Xbyak::Reg64 value(number);
      if (registers[number])
        steps.push_back({&pool.assembled([&](Generator& a) { a.cmovz(value, value); })});
    }
  }
  if (selects.empty()) return {};
  Copy result;
  for (const Step& step : copy) {
    if (const auto steps = selects.find(step.source); steps != selects.end()) {
      result.insert(result.end(), steps->second.begin(), steps->second.end());
    } else {
      result.push_back(step);
    }
  }
  return result;
}

std::optional<Copy> unrolled(const Copy& copy, OperationPool& /*pool*/) {
  constexpr int iterations_in_one = 4;
  const auto is_loop_control = [](const Operation& operation) {
    constexpr std::array counting{ZYDIS_MNEMONIC_ADD, ZYDIS_MNEMONIC_SUB, ZYDIS_MNEMONIC_INC,
                                  ZYDIS_MNEMONIC_DEC};
    return operation.memory < 0 && operation.reads.count() == 1 &&
           std::ranges::count(counting, operation.mnemonic()) != 0;
  };
  Copy result;
  int back_edges = 0;
  for (std::size_t i = 0; i < copy.size(); ++i) {
    const bool is_last = back_edges % iterations_in_one == 0;
    // The jump of a rotated loop leads to a place before the start of its iterations.
    const bool is_back_edge =
        copy[i].jumps && next_source(copy, i).offset <= copy[i].source->offset;
    if (is_last || !(is_back_edge || is_loop_control(*copy[i].operation)))
      result.push_back(copy[i]);
    const bool drops_test = !is_last && is_back_edge && !result.empty() &&
                            result.back().operation->mnemonic() == ZYDIS_MNEMONIC_CMP;
    if (drops_test) result.pop_back();
    back_edges += is_back_edge ? 1 : 0;
  }
  return result;
}

}  // namespace eaves::experiment
