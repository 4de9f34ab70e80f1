#include "experiment/variants.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <string_view>

#include "experiment/addresses.hpp"
#include "machine/kernel.hpp"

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

// The vector registers among `registers`, by their number in an encoding.
std::vector<int> vectors_in(const Registers& registers) {
  std::vector<int> vectors;
  for (int number = first_vector; number < first_mask; ++number) {
    if (registers[number]) vectors.push_back(number - first_vector);
  }
  return vectors;
}

Xbyak::Xmm vector_of(int number, int bytes) {
  using Xbyak::Operand;
  return Xbyak::Xmm(bytes == 64 ? Operand::ZMM : bytes == 32 ? Operand::YMM : Operand::XMM, number);
}

int bytes_of(const isa::Class& kind) {
  switch (kind.width) {
    case isa::Width::v128: return 16;
    case isa::Width::v256: return 32;
    case isa::Width::v512: return 64;
    default: return kind.precision == isa::Precision::single ? 4 : 8;
  }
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

class Widener {
 public:
  Widener(const Copy& copy, int bytes, OperationPool& pool) : bytes_(bytes), pool_(pool) {
    Registers used;
    for (const Step& step : copy) {
      used |= step.operation->reads | step.operation->writes;
      if (step.has_address()) ++uses_[step.address];
    }
    spare_ = vectors_in(~used);
    if (!machine::Isa::host().avx512) std::erase_if(spare_, [](int number) { return number > 15; });
    // Two registers that the code also uses lengthen its chains, so the estimate is then low.
    spare_.insert(spare_.end(), {15, 14});
    factor_ = bytes / main_bytes(copy);
    for (const Step& step : copy) add(step);
  }

  std::optional<Widened> result() && {
    if (factor_ < 2) return {};
    return Widened{std::move(wide_), factor_};
  }

 private:
  enum class Walk : std::uint8_t { none, in_place, contiguous, scattered };

  [[nodiscard]] Walk walk_of(const Step& step) const {
    if (!step.has_address()) return Walk::none;
    // A stencil uses an element a few times, and an invariant is used in every iteration.
    const Operation& operation = *step.operation;
    if (operation.address_reads.none() || operation.address_reads[Xbyak::Operand::RSP] ||
        uses_.at(step.address) > most_uses_of_element)
      return Walk::in_place;
    return uses_.contains(step.address + operation.memory_bytes) ||
                   uses_.contains(step.address - operation.memory_bytes)
               ? Walk::contiguous
               : Walk::scattered;
  }

  // The size of the commonest operand of floating-point arithmetic, or else of contiguous data.
  [[nodiscard]] int main_bytes(const Copy& copy) const {
    std::map<int, int> arithmetic;
    std::map<int, int> data;
    for (const Step& step : copy) {
      const isa::Class& kind = step.operation->kind;
      if (isa::is_flop(kind.operation, isa::FlopRule::standard)) ++arithmetic[bytes_of(kind)];
      if (walk_of(step) == Walk::contiguous) ++data[static_cast<int>(step.operation->memory_bytes)];
    }
    const std::map<int, int>& sizes = arithmetic.empty() ? data : arithmetic;
    if (sizes.empty()) return bytes_;
    return std::ranges::max_element(sizes, {}, [](const auto& size) { return size.second; })->first;
  }

  void add(Step step) {
    const Operation& narrow = *step.operation;
    const Walk walk = walk_of(step);
    const auto [entry, is_new] = known_.try_emplace({&narrow, walk});
    if (is_new) entry->second = operations_for(narrow, walk);
    if (walk == Walk::contiguous) {
      const auto scale = std::max<Address>(bytes_ / narrow.memory_bytes, 1);
      step.address = step.address * scale + heap_alignment;
    }
    if (walk == Walk::scattered || walk == Walk::in_place) step.address -= step.address % bytes_;
    step.producer = -1;
    for (const Operation* operation : entry->second) {
      step.operation = operation;
      wide_.push_back(step);
    }
  }

  std::vector<const Operation*> operations_for(const Operation& narrow, Walk walk) {
    const Xbyak::Xmm scratch(spare_[0]);
    const auto place = [&] { return Xbyak::util::ptr[narrow.place()]; };
    std::vector<const Operation*> operations;
    if (walk == Walk::scattered) {
      const Operation& element = pool_.assembled([&](Generator& a) {
        narrow.stores ? a.vmovhps(place(), scratch)
                      : a.vmovhps(scratch, Xbyak::Xmm(spare_[1]), place());
      });
      operations.assign(std::max(factor_ - 1, 0), &element);
    }
    if (narrow.uses_vectors()) {
      operations.push_back(&pool_.assembled([&](Generator& a) { widen(a, narrow, walk); }));
    } else if (walk == Walk::contiguous) {
      // Integer arithmetic stays as it is, and stands for as many vector instructions.
      const Xbyak::Xmm data = vector_of(spare_[0], bytes_);
      operations.push_back(&pool_.assembled([&](Generator& a) {
        narrow.stores ? a.vmovups(place(), data) : a.vmovups(data, place());
      }));
      if (narrow.loads) operations.push_back(&without_memory(narrow));
    } else {
      operations.push_back(&narrow);
    }
    return operations;
  }

  const Operation& without_memory(const Operation& narrow) {
    for (int number = 0; number < general_registers; ++number) {
      if (!narrow.writes[number]) continue;
      const Xbyak::Reg32 result(number);
      return pool_.assembled(
          [&](Generator& a) { narrow.reads[number] ? a.add(result, 0) : a.mov(result, 0); });
    }
    return pool_.assembled([](Generator& a) { a.test(a.eax, a.eax); });
  }

  // Emits a packed instruction of the same class, with the same registers.
  void widen(Generator& a, const Operation& narrow, Walk walk) const {
    const std::vector<int> written = vectors_in(narrow.writes);
    const Xbyak::Xmm result = vector_of(written.empty() ? spare_[0] : written.front(), bytes_);
    std::vector<int> inputs = vectors_in(narrow.reads);
    const Kind kind = narrow.kind.operation;
    if (inputs.empty() && walk == Walk::none) return a.vxorps(result, result, result);
    // A scalar instruction also reads the upper lanes of its result, which a packed one does not.
    const bool is_unary = kind == Kind::sqrt || kind == Kind::convert || kind == Kind::move;
    const bool drops_result = kind == Kind::fma || is_unary;
    if (drops_result && inputs.size() > (walk == Walk::none ? 1U : 0U))
      std::erase(inputs, result.getIdx());
    if (inputs.empty()) inputs.push_back(spare_[1]);
    const Xbyak::Xmm first = vector_of(inputs.front(), bytes_);
    const Xbyak::Xmm last = vector_of(inputs.back(), bytes_);
    if (narrow.stores) return a.vmovups(a.ptr[narrow.place()], first);
    const Xbyak::Address memory = a.ptr[walk == Walk::none ? a.rax : narrow.place()];
    const Xbyak::Operand& second =
        walk == Walk::none ? static_cast<const Xbyak::Operand&>(last) : memory;
    const bool is_single = narrow.kind.precision == isa::Precision::single;
    switch (kind) {
      case Kind::move: return a.vmovups(result, second);
      case Kind::multiply: return a.vmulpd(result, first, second);
      case Kind::fma: return a.vfmadd231pd(result, first, second);
      case Kind::divide:
        return is_single ? a.vdivps(result, first, second) : a.vdivpd(result, first, second);
      case Kind::sqrt: return is_single ? a.vsqrtps(result, second) : a.vsqrtpd(result, second);
      case Kind::convert: return a.vcvtdq2ps(result, second);
      case Kind::shuffle: return a.vunpcklpd(result, first, second);
      case Kind::integer:
      case Kind::logic: return a.vandpd(result, first, second);
      default: return a.vaddpd(result, first, second);
    }
  }

  static constexpr int most_uses_of_element = 7;
  // Few arrays are aligned to more, so wide accesses often span two lines.
  static constexpr Address heap_alignment = 16;

  int bytes_;
  OperationPool& pool_;
  std::map<Address, int> uses_;
  std::vector<int> spare_;  // vector registers
  int factor_ = 1;
  std::map<std::pair<const Operation*, Walk>, std::vector<const Operation*>> known_;
  Copy wide_;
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

std::optional<Widened> widened(const Copy& copy, int bytes, OperationPool& pool) {
  const auto has_no_vector_form = [](const Step& step) {
    return step.constant == Step::Constant::divisor ||
           (step.operation->instruction.info.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0;
  };
  if (std::ranges::any_of(copy, has_no_vector_form)) return {};
  return Widener(copy, bytes, pool).result();
}

}  // namespace eaves::experiment
