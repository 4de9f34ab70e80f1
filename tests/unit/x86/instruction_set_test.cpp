// Walks every form of every instruction that Zydis knows. The expectations here are drawn from the
// spelling of mnemonics, so that they do not repeat the tables that they check.
#include <gtest/gtest.h>
#include <regex.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "x86/every_form.hpp"
#include "x86/meaning.hpp"
#include "x86/value_probe.hpp"
#include "x86/work.hpp"

namespace eaves::x86 {
namespace {

using isa::Operation;
using isa::Precision;
using isa::Width;

class Pattern {
 public:
  explicit Pattern(const std::string& text) {
    EXPECT_EQ(regcomp(&regex_, ("^(" + text + ")$").c_str(), REG_EXTENDED | REG_NOSUB), 0);
  }
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;
  ~Pattern() { regfree(&regex_); }

  [[nodiscard]] bool matches(ZydisMnemonic mnemonic) const {
    return regexec(&regex_, ZydisMnemonicGetString(mnemonic), 0, nullptr, 0) == 0;
  }

 private:
  regex_t regex_{};
};

// With all lanes active, for one repeat, or on a tile of one lane.
std::int64_t in_full(const Rate& rate, const Instruction& instruction) {
  return rate.of(1, std::max<std::int64_t>(value_probe_of(instruction).lanes, rate.value_divisor));
}

void reaches_every_mnemonic() {
  const Pattern not_in_64_bit_mode(
      "invalid|aa[adms]|da[as]|arpl|bound|into|jcxz|l[de]s|(push|pop)(a|ad|fd)|salc");
  const Pattern knights_corner(
      "clevict[01]|delay|jkn?zd|k(andn?|andnr|concat[hl]|extract|merge.*|mov|not|or|ortest|xn?or)|"
      "spflt|tzcnti|v(addn|addsets|subr|fixupnan|gmaxabs|gmax|gmin|log2|scale|rndfxpnt)p[sd]|"
      "v(exp223|fmadd233|rcp23|rsqrt23)ps|v(cvtfxpnt|loadunpack|packstore|movnr|prefetch).*|"
      ".*pf0hint.*|vpermf32x4|"
      "vp(adc|addset[cs]|cmplt|madd23[13]|mulhu?|sbbr?|subr|subr?setb)d");
  std::set<ZydisMnemonic> reached;
  for (const Form& form : every_form()) reached.insert(form.instruction.info.mnemonic);
  for (int value = 0; value <= ZYDIS_MNEMONIC_MAX_VALUE; ++value) {
    const auto mnemonic = static_cast<ZydisMnemonic>(value);
    EXPECT_NE(reached.contains(mnemonic),
              not_in_64_bit_mode.matches(mnemonic) || knights_corner.matches(mnemonic))
        << ZydisMnemonicGetString(mnemonic);
  }
}

void is_classified(const Instruction& instruction) {
  EXPECT_TRUE(meaning_of(instruction).has_value());
}

void arithmetic_is_counted_as_spelt(const Instruction& instruction) {
  static const Pattern plain(
      "v?(h?add|h?sub|addsub|mul|div|sqrt|(rcp|rsqrt)(14|28)?|min|max|range)[ps][sdh]");
  static const Pattern fused("vfn?m(add|sub|addsub|subadd)(132|213|231)?[ps][sdh]");
  const ZydisDecodedInstruction& info = instruction.info;
  if (!plain.matches(info.mnemonic) && !fused.matches(info.mnemonic)) return;

  const std::string name = ZydisMnemonicGetString(info.mnemonic);
  const auto [precision, bits] = name.back() == 'd'   ? std::pair(Precision::dual, 64)
                                 : name.back() == 's' ? std::pair(Precision::single, 32)
                                                      : std::pair(Precision::half, 16);
  const bool packed = name[name.size() - 2] == 'p';
  const int lanes = packed ? instruction.operands()[0].size / bits : 1;
  const Work work = work_of(instruction);
  EXPECT_TRUE(is_flop(work.kind.operation, isa::FlopRule::standard));
  EXPECT_EQ(work.kind.precision, precision);
  EXPECT_EQ(work.kind.width != Width::scalar, packed);
  EXPECT_EQ(in_full(work.operations, instruction), lanes * (fused.matches(info.mnemonic) ? 2 : 1));
}

void floats_are_counted_or_excused(const Instruction& instruction) {
  static const Pattern computes_nothing(
      "v?(mov|maskmov|cvt|and|x?or|test|blend|shuf|unpck|perm|insert|extract|broadcast|gather|"
      "scatter|compress|expand|getexp|getmant|fixupimm|fpclass|lddqu).*|"
      "f(i?ld|i?st|bld|bstp|cmov|xch|xam|xtract|abs|chs|free).*");
  const Operands operands = instruction.operands();
  const bool has_floats = std::any_of(operands.begin(), operands.end(), [](const auto& operand) {
    return operand.element_type >= ZYDIS_ELEMENT_TYPE_FLOAT16 &&
           operand.element_type <= ZYDIS_ELEMENT_TYPE_FLOAT80;
  });
  const isa::Class kind = work_of(instruction).kind;
  const bool counted = is_flop(kind.operation, isa::FlopRule::advisor);
  EXPECT_EQ(counted, kind.precision != Precision::none);
  if (has_floats) {
    EXPECT_NE(counted, computes_nothing.matches(instruction.info.mnemonic));
  }
}

void memory_is_counted_or_excused(const Instruction& instruction) {
  static const Pattern moves_nothing(
      "lea|nop|prefetch.*|v(gather|scatter)pf.*|cl(flush|flushopt|wb|demote)|invlpg|ud[01]|bnd.*");
  const Operands operands = instruction.operands();
  const bool has_memory = std::any_of(operands.begin(), operands.end(), [](const auto& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_MEMORY;
  });
  if (!has_memory) return;
  const Work work = work_of(instruction);
  const auto bytes =
      in_full(work.bytes_read, instruction) + in_full(work.bytes_written, instruction);
  EXPECT_NE(bytes > 0, moves_nothing.matches(instruction.info.mnemonic));
}

// Masked work is found from the operands' shapes and unmasked work from the table of mnemonics.
void full_mask_changes_nothing(const Form& form) {
  const Instruction& masked = form.instruction;
  if (value_probe_of(masked).kind != ValueProbe::Kind::opmask) return;
  std::vector<std::uint8_t> bytes = form.bytes;
  bytes[3] &= ~7;
  const std::optional<Instruction> unmasked = decode(bytes, 0);
  if (!unmasked || !unmasked->is_known()) return;  // gathers and scatters must have a mask
  for (const auto rate : {&Work::operations, &Work::bytes_read, &Work::bytes_written}) {
    EXPECT_EQ(in_full(work_of(masked).*rate, masked), (work_of(*unmasked).*rate).of(1, 0));
  }
}

void lanes_do_not_depend_on_where_operands_are() {
  std::map<std::tuple<ZydisMnemonic, unsigned>, unsigned> lanes;
  for (const Form& form : every_form()) {
    const ValueProbe probe = value_probe_of(form.instruction);
    if (probe.kind != ValueProbe::Kind::opmask) continue;
    const ZydisDecodedInstruction& info = form.instruction.info;
    const auto first =
        lanes.emplace(std::tuple(info.mnemonic, info.avx.vector_length), probe.lanes);
    EXPECT_EQ(probe.lanes, first.first->second) << form.instruction.text();
  }
}

// One test, because each test runs in a process of its own and the search takes a second.
TEST(InstructionSet, IsCountedOnPurpose) {
  reaches_every_mnemonic();
  lanes_do_not_depend_on_where_operands_are();
  for (const Form& form : every_form()) {
    SCOPED_TRACE(form.instruction.text());
    is_classified(form.instruction);
    arithmetic_is_counted_as_spelt(form.instruction);
    floats_are_counted_or_excused(form.instruction);
    memory_is_counted_or_excused(form.instruction);
    full_mask_changes_nothing(form);
  }
}

}  // namespace
}  // namespace eaves::x86
