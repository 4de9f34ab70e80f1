#include "x86/semantics/effects.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "x86/semantics/routes.hpp"
#include "x86/work.hpp"

namespace eaves::x86 {
namespace {

using isa::Effect;
using isa::Place;
using EffectKind = Effect::Kind;
using Relation = Effect::Relation;
namespace place = isa::place;

Place place_of(ZydisRegister part) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
  const ZydisRegisterClass kind = ZydisRegisterGetClass(whole);
  if (kind == ZYDIS_REGCLASS_GPR64 && whole != ZYDIS_REGISTER_RSP)
    return whole - ZYDIS_REGISTER_RAX;
  if (kind == ZYDIS_REGCLASS_ZMM) return place::first_vector + (whole - ZYDIS_REGISTER_ZMM0);
  if (ZydisRegisterGetClass(part) == ZYDIS_REGCLASS_MASK)
    return place::first_mask + (part - ZYDIS_REGISTER_K0);
  return place::none;
}

bool lacks_place(ZydisRegister reg) {
  const ZydisRegisterClass kind = ZydisRegisterGetClass(reg);
  return kind == ZYDIS_REGCLASS_X87 || kind == ZYDIS_REGCLASS_MMX || kind == ZYDIS_REGCLASS_TMM;
}

// By the four bits that jcc, setcc and cmovcc have at the end of their opcode.
Relation relation_of_condition(unsigned opcode) {
  using enum Effect::Relation;
  constexpr std::array relations{other, other, less,  greater, other, other,   less, greater,
                                 other, other, other, other,   less,  greater, less, greater};
  return relations[opcode % relations.size()];
}

// By the predicate of cmpps, vpcmpd and their like.
Relation relation_of_predicate(std::int64_t predicate) {
  using enum Effect::Relation;
  constexpr std::array relations{other, less, less, other, other, greater, greater, other,
                                 other, less, less, other, other, greater, greater, other};
  return relations[static_cast<std::size_t>(predicate) % relations.size()];
}

class Lifter {
 public:
  explicit Lifter(const Instruction& instruction)
      : instruction_(instruction),
        info_(instruction.info),
        operands_(instruction.operands()),
        kind_(work_of(instruction).kind),
        name_(ZydisMnemonicGetString(info_.mnemonic)) {
    if (name_.starts_with('v')) name_.remove_prefix(1);
  }

  Effects lift() && {
    if (has_no_effect()) return std::move(result_);
    measure();
    read_operands();
    drop_stale_inputs();
    if (is({"xchg"}) && outputs_.size() == 2 && sources_.size() == 2) {
      const Place first = emit(EffectKind::move, {sources_[0]}).output;
      write(*outputs_[0], sources_[1]);
      write(*outputs_[1], first);
      return std::move(result_);
    }
    const Place value = compute();
    write_flags(value);
    for (const ZydisDecodedOperand* output : outputs_) write(*output, value);
    return std::move(result_);
  }

 private:
  using Names = std::initializer_list<std::string_view>;

  [[nodiscard]] bool is(Names names) const { return std::ranges::count(names, name_) != 0; }
  [[nodiscard]] bool starts(Names prefixes) const {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return name_.starts_with(prefix); });
  }

  // A pop gives a register back what it had at the push.
  [[nodiscard]] bool has_no_effect() const {
    const Flow flow = instruction_.flow();
    return flow == Flow::ret || (flow != Flow::branch && instruction_.target()) ||
           starts({"nop", "prefetch", "endbr", "zeroupper"}) || is({"pop", "leave"});
  }

  void measure() {
    const bool is_scalar_float =
        kind_.precision != isa::Precision::none && kind_.width == isa::Width::scalar;
    const ZydisDecodedOperand& first = operands_[0];
    constexpr int widest = 64;
    constexpr int widest_element = 8;
    int bytes = operands_.size() != 0 ? std::clamp(first.size / 8, 1, widest) : 1;
    for (const ZydisDecodedOperand& operand : operands_) {
      if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
          place_of(first.reg.value) >= place::first_mask)
        bytes = std::max(bytes, std::min(operand.size / 8, widest));
    }
    int element =
        bytes <= widest_element ? bytes : std::clamp(first.element_size / 8, 1, widest_element);
    if (kind_.precision == isa::Precision::single) element = sizeof(float);
    if (kind_.precision == isa::Precision::dual) element = sizeof(double);
    for (const ZydisDecodedOperand& operand : operands_) {
      if (kind_.operation != isa::Operation::gather) break;
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) element = operand.size / 8;
      if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) bytes = std::max(bytes, operand.size / 8);
    }
    if (is_scalar_float || is({"movsd", "movss", "movd", "movq"})) bytes = element;
    shape_ = {.opcode = static_cast<std::uint16_t>(info_.mnemonic),
              .bytes = static_cast<std::uint8_t>(bytes),
              .element_bytes = static_cast<std::uint8_t>(element),
              .is_float = kind_.precision != isa::Precision::none,
              .is_scattered = kind_.operation == isa::Operation::gather};
  }

  // The reference is valid until the next effect.
  Effect& emit(EffectKind kind, const std::vector<Place>& inputs) {
    Effect effect = shape_;
    effect.kind = kind;
    effect.output = next_temporary_;
    if (next_temporary_ + 1 < place::count) ++next_temporary_;
    std::copy_n(inputs.begin(), std::min(inputs.size(), effect.inputs.size()),
                effect.inputs.begin());
    return result_.all.emplace_back(effect);
  }

  Place address_of(const ZydisDecodedOperandMem& memory) {
    Effect& address = emit(EffectKind::address, {place_of(memory.base), place_of(memory.index)});
    address.is_relative = memory.base == ZYDIS_REGISTER_RIP;
    address.is_in_frame = memory.base == ZYDIS_REGISTER_RSP;
    address.constant = memory.disp.value;
    if (address.is_relative) address.constant += static_cast<std::int64_t>(instruction_.end());
    address.opcode = memory.scale;
    address.bytes = address.element_bytes = sizeof(Address);
    address.is_float = false;
    return address.output;
  }

  void read_operands() {
    for (const ZydisDecodedOperand& operand : operands_) {
      const bool reads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
      const bool writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
      if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand.imm.is_relative == 0) {
        shape_.constant = operand.imm.value.s;
      } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
        read_register(operand, reads, writes);
      } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && !is({"lea"})) {
        const Place address = address_of(operand.mem);
        if (reads) {
          Effect& load = emit(EffectKind::load, {address});
          if (operand.mem.type != ZYDIS_MEMOP_TYPE_VSIB && operand.size <= 8 * sizeof(Address))
            load.bytes = load.element_bytes = operand.size / 8;
          sources_.push_back(load.output);
        }
        if (writes) {
          written_address_ = address;
          outputs_.push_back(&operand);
        }
      }
    }
  }

  void read_register(const ZydisDecodedOperand& operand, bool reads, bool writes) {
    if (lacks_place(operand.reg.value)) result_.is_complete = false;
    const Place at = place_of(operand.reg.value);
    if (at == place::none) return;
    if (operand.encoding == ZYDIS_OPERAND_ENCODING_MASK) {
      if (at != place::first_mask) mask_ = at;
      return;
    }
    // Zydis counts the destination of a merging mask as read, but it is an input only of these.
    const bool accumulates = kind_.operation == isa::Operation::fma ||
                             starts({"pdp", "dpbf", "pternlog", "pmadd52", "permt2", "permi2"});
    const bool is_encoded_apart = info_.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && writes &&
                                  &operand == &operands_[0] && !accumulates;
    if (reads && !is_encoded_apart) sources_.push_back(at);
    if (writes) outputs_.push_back(&operand);
  }

  void drop_stale_inputs() {
    if (kind_.operation == isa::Operation::gather && !outputs_.empty() &&
        written_address_ == place::none) {
      std::erase_if(sources_, [](Place at) { return at < place::first_temporary; });
      mask_ = place::none;
      return;
    }
    if (starts({"maskmov", "pmaskmov"}) && sources_.size() == 2) sources_.erase(sources_.begin());
    const bool is_scalar_unary =
        starts({"cvtsi2s", "cvtusi2s", "cvtss2s", "cvtsd2s", "sqrts", "rounds", "rndscales",
                "rcpss", "rsqrtss", "rcp14s", "rsqrt14s"});
    const bool fills_first_lane = is({"movsd", "movss", "movlpd", "movlps", "movhlps"}) ||
                                  (starts({"pinsr"}) && shape_.constant == 0);
    if ((is_scalar_unary || fills_first_lane) && sources_.size() == 2) {
      filler_ = sources_[0];
      sources_.erase(sources_.begin());
    }
    // Zydis says of these SSE instructions that they only write their part of the register.
    if (info_.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && sources_.size() == 1 &&
        filler_ == place::none && operands_[0].type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const Place destination = place_of(operands_[0].reg.value);
      if (fills_first_lane && !(is({"movsd", "movss"}) && sources_[0] >= place::first_temporary))
        filler_ = destination;
      if (is({"movhpd", "movhps", "movlhps"})) sources_.insert(sources_.begin(), destination);
    }
  }

  // Whether the result is the same whatever the inputs hold.
  [[nodiscard]] bool ignores_inputs() const {
    constexpr std::int64_t all_ones = 0xff;
    if (starts({"pternlog"})) return (shape_.constant & all_ones) == all_ones;
    if (sources_.size() == 1)
      return (is({"or"}) && shape_.constant == -1) || (is({"and"}) && shape_.constant == 0);
    return sources_.size() == 2 && sources_[0] == sources_[1] &&
           (starts({"xor", "pxor", "psub", "pcmpeq", "pcmpgt", "kxor", "kxnor"}) ||
            is({"sub", "sbb"}));
  }

  [[nodiscard]] std::vector<Place> tested_flags() const {
    std::vector<Place> flags;
    const ZydisAccessedFlagsMask tested =
        info_.cpu_flags != nullptr ? info_.cpu_flags->tested & ~ZYDIS_CPUFLAG_DF : 0;
    // A condition on both groups has them from one instruction, so one stands for both.
    if ((tested & ~ZYDIS_CPUFLAG_CF) != 0) return {place::other_flags};
    if (tested != 0) flags.push_back(place::carry_flag);
    return flags;
  }

  [[nodiscard]] EffectKind simple_kind() const {
    using enum Effect::Kind;
    constexpr std::array<std::pair<int, EffectKind>, 3> ternary{
        {{0x80, bit_and}, {0xfe, bit_or}, {0x96, bit_xor}}};
    for (const auto& [table, kind] : ternary) {
      if (starts({"pternlog"}) && (shape_.constant & 0xff) == table) return kind;
    }
    if (starts({"addsub", "padds", "paddus", "psubs", "psubus", "pternlog"}) &&
        !is({"addsd", "addss"}))
      return other;
    if (starts({"add", "padd"}) || is({"inc", "dec", "adc"})) return add;
    if (starts({"sub", "psub"}) || is({"sbb"})) return subtract;
    if (starts({"muls", "mulp", "pmull"}) || (is({"imul"}) && outputs_.size() == 1))
      return multiply;
    if (starts({"min", "pmin"})) return minimum;
    if (starts({"max", "pmax"})) return maximum;
    if (starts({"and", "pand", "kand"})) return bit_and;
    if (starts({"or", "por", "kor"}) && !starts({"kortest"})) return bit_or;
    if (starts({"xor", "pxor", "kxor"})) return bit_xor;
    if (starts({"cmp", "pcmp", "comis", "ucomis", "test", "ptest", "kortest"}) &&
        !starts({"cmpxchg"}))
      return compare;
    if (is({"cdqe", "cwde", "cvtss2sd", "cvtsd2ss", "push"})) return move;
    if (kind_.operation == isa::Operation::shuffle || starts({"pslldq", "psrldq"})) return shuffle;
    const bool copies = kind_.operation == isa::Operation::move ||
                        kind_.operation == isa::Operation::gather || starts({"movs", "movz"});
    if (!copies || starts({"movmsk", "pmovmsk", "set"})) return other;
    return sources_.size() > 1 ? shuffle : move;
  }

  Place compute_address() {
    const ZydisDecodedOperandMem& memory = operands_[1].mem;
    const Place base = place_of(memory.base);
    Place index = place_of(memory.index);
    if (base == place::none && index == place::none) return address_of(memory);
    if (index != place::none && memory.scale > 1) {
      Effect& product = emit(EffectKind::multiply, {index});
      product.constant = memory.scale;
      index = product.output;
    }
    shape_.constant = memory.disp.value;
    return emit(EffectKind::add, {base, index}).output;
  }

  // The three digits of the name say which operand is added.
  Place compute_fused() {
    const std::size_t addend = name_.find("132") != name_.npos                              ? 1
                               : name_.find("213") != name_.npos                            ? 2
                               : name_.find("231") != name_.npos || starts({"pdp", "dpbf"}) ? 0
                                                                                            : 2;
    const Place sum = sources_[addend];
    const Place product =
        emit(EffectKind::multiply, {sources_[addend == 0 ? 1 : 0], sources_[addend == 2 ? 1 : 2]})
            .output;
    const bool subtracts = name_.find("sub") != name_.npos;
    return emit(subtracts ? EffectKind::subtract : EffectKind::add, {product, sum}).output;
  }

  Place compute_selection(Place condition, Place chosen, Place otherwise, Relation relation) {
    Effect& selection = emit(EffectKind::select, {condition, chosen, otherwise});
    selection.relation = relation;
    return selection.output;
  }

  Place compute() {
    const std::vector<Place> flags = tested_flags();
    if (instruction_.flow() != Flow::next) {
      Effect& branch = emit(EffectKind::branch, flags.empty() ? sources_ : flags);
      if (!flags.empty()) branch.relation = relation_of_condition(info_.opcode);
      outputs_.clear();
      return branch.output;
    }
    if (is({"lea"})) return compute_address();
    if (ignores_inputs())
      return emit(flags.empty() ? EffectKind::constant : EffectKind::other, flags).output;
    if (starts({"cmov"}) && !flags.empty() && !sources_.empty()) {
      return compute_selection(flags[0], sources_.back(), place_of(operands_[0].reg.value),
                               relation_of_condition(info_.opcode));
    }
    if (starts({"blendv", "pblendv"}) && sources_.size() == 3)
      return compute_selection(sources_[2], sources_[1], sources_[0], Relation::other);
    if (starts({"blendm", "pblendm"}) && sources_.size() == 2)
      return compute_selection(std::exchange(mask_, place::none), sources_[1], sources_[0],
                               Relation::other);
    if ((kind_.operation == isa::Operation::fma || starts({"pdp", "dpbf"})) && sources_.size() == 3)
      return compute_fused();
    if (starts({"andnp", "pandn"}) && sources_.size() == 2)
      return compute_selection(sources_[0], place::none, sources_[1], Relation::other);
    if (starts({"hadd", "phadd"}))
      return emit(EffectKind::add, {emit(EffectKind::shuffle, sources_).output}).output;

    EffectKind kind = simple_kind();
    if (kind == EffectKind::move && sources_.empty()) {
      const bool copies_stack_pointer =
          operands_.size() > 1 && operands_[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
      Effect& constant =
          emit(copies_stack_pointer ? EffectKind::address : EffectKind::constant, {});
      constant.is_in_frame = copies_stack_pointer;
      return constant.output;
    }
    if (is({"inc", "dec"})) shape_.constant = is({"inc"}) ? 1 : -1;
    std::vector<Place> inputs = sources_;
    inputs.insert(inputs.end(), flags.begin(), flags.end());
    if (kind == EffectKind::compare && !outputs_.empty()) {
      shape_.relation = starts({"pcmpgt"}) ? Relation::greater
                        : starts({"pcmpeq", "pcmpe", "pcmpi"})
                            ? Relation::other
                            : relation_of_predicate(shape_.constant);
    }
    Effect& effect = emit(kind, inputs);
    effect.filler = filler_;
    if (kind == EffectKind::move || kind == EffectKind::shuffle) effect.route = route();
    return effect.output;
  }

  [[nodiscard]] std::optional<isa::Route> route() const {
    if (starts({"perm"}) && info_.raw.imm[0].size == 0) return {};
    const ZydisDecodedOperand& result = operands_[0];
    const bool is_store = result.type == ZYDIS_OPERAND_TYPE_MEMORY;
    const unsigned bits =
        is_store ? result.size : ZydisRegisterGetWidth(info_.machine_mode, result.reg.value);
    return route_of(name_, static_cast<std::uint8_t>(shape_.constant), bits / 8, is_store);
  }

  void assign(Place to, Place value) {
    Effect& move = emit(EffectKind::move, {value});
    move.output = to;
    move.constant = 0;
    move.route = straight_route();
  }

  void write_flags(Place value) {
    if (info_.cpu_flags == nullptr) return;
    const ZydisAccessedFlags& flags = *info_.cpu_flags;
    const ZydisAccessedFlagsMask written =
        flags.modified | flags.set_0 | flags.set_1 | flags.undefined;
    if (written == 0) return;
    if (result_.all.back().kind != EffectKind::compare)
      value = emit(EffectKind::compare, {value}).output;
    if ((written & ZYDIS_CPUFLAG_CF) != 0) assign(place::carry_flag, value);
    if ((written & ~ZYDIS_CPUFLAG_CF) != 0) assign(place::other_flags, value);
  }

  void write(const ZydisDecodedOperand& output, Place value) {
    if (output.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      Effect& store = emit(EffectKind::store, {written_address_, value, mask_});
      store.output = place::none;
      if (output.mem.type != ZYDIS_MEMOP_TYPE_VSIB && output.size <= 8 * sizeof(Address))
        store.bytes = store.element_bytes = output.size / 8;
      return;
    }
    const Place to = place_of(output.reg.value);
    if (mask_ != place::none && to < place::first_mask) {
      const bool loads = result_.all.back().kind == EffectKind::move && result_.all.size() > 1;
      const bool merges = info_.avx.mask.mode == ZYDIS_MASK_MODE_MERGING && !loads;
      value = compute_selection(mask_, value, merges ? to : place::none, Relation::other);
    }
    assign(to, value);
  }

  const Instruction& instruction_;
  const ZydisDecodedInstruction& info_;
  const Operands operands_;
  const isa::Class kind_;
  std::string_view name_;  // of the mnemonic, without the `v` of AVX

  Effect shape_;  // what all its effects start as
  std::vector<Place> sources_;
  std::vector<const ZydisDecodedOperand*> outputs_;
  Place filler_ = place::none;
  Place mask_ = place::none;
  Place written_address_ = place::none;
  Place next_temporary_ = place::first_temporary;
  Effects result_;
};

}  // namespace

Effects effects_of(const Instruction& instruction) {
  if (!instruction.is_known()) return {.is_complete = false};
  Effects effects = Lifter(instruction).lift();
  effects.is_compare_and_swap = instruction.info.mnemonic == ZYDIS_MNEMONIC_CMPXCHG ||
                                instruction.info.mnemonic == ZYDIS_MNEMONIC_CMPXCHG16B;
  return effects;
}

const Effects& effects_of_unknown_call() {
  static const Effects effects = [] {
    Effects result;
    for (const ZydisRegister reg :
         {ZYDIS_REGISTER_RAX, ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_XMM0, ZYDIS_REGISTER_XMM1})
      result.all.push_back({.output = place_of(reg), .bytes = 8, .element_bytes = 8});
    return result;
  }();
  return effects;
}

bool is_system_call(std::span<const std::uint8_t> bytes) {
  return std::ranges::equal(bytes, std::array<std::uint8_t, 2>{0x0f, 0x05});
}

// The numbers are those of figure 3.36 of the System V ABI for x86-64.
std::optional<isa::Place> place_of_dwarf_register(unsigned number) {
  constexpr std::array<Place, 8> first_general{0, 2, 1, 3, 6, 7, 5, 4};
  constexpr unsigned xmm0 = 17;
  constexpr unsigned xmm16 = 67;
  constexpr unsigned bank = 16;
  if (number < bank) return number < first_general.size() ? first_general[number] : number;
  if (number - xmm0 < bank) return place::first_vector + (number - xmm0);
  if (number - xmm16 < bank) return place::first_vector + bank + (number - xmm16);
  return {};
}

}  // namespace eaves::x86
