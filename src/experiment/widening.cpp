#include "experiment/widening.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "machine/kernel.hpp"

namespace eaves::experiment {
namespace {

using Generator = Xbyak::CodeGenerator;
using Kind = isa::Operation;

int bytes_of(const isa::Class& kind) {
  switch (kind.width) {
    case isa::Width::v128: return 16;
    case isa::Width::v256: return 32;
    case isa::Width::v512: return 64;
    default: return kind.precision == isa::Precision::single ? 4 : 8;
  }
}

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

std::optional<Widened> widened(const Copy& copy, int bytes, OperationPool& pool) {
  const auto has_no_vector_form = [](const Step& step) {
    return step.constant == Step::Constant::divisor ||
           (step.operation->instruction.info.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0;
  };
  if (std::ranges::any_of(copy, has_no_vector_form)) return {};
  return Widener(copy, bytes, pool).result();
}

}  // namespace eaves::experiment
