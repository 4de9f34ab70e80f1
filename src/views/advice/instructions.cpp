// Rules on instructions that are slow, or that need not be there.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/arithmetic.hpp"
#include "views/advice/rules.hpp"
#include "views/units.hpp"

namespace eaves::views::advising {
namespace {

using isa::Operation;

// How many ordinary instructions a recent core can start in the time of one of these.
constexpr std::int64_t division_cost = 12;
constexpr std::int64_t conversion_cost = 3;
// Typical speed-ups, where the counts do not give one.
constexpr double vector_math_speed_up = 3;
constexpr double optimiser_speed_up = 3;

// Moves a finding to the line that runs most of the instructions that it is about.
Finding at_busiest_line(const Subject& subject, analysis::Predicate matches, Finding finding) {
  const Location line = analysis::busiest_line(subject.listing, matches);
  if (line.line != 0) finding.location = line;
  return finding;
}

bool is_integer_division(const isa::Instruction& each) { return each.is_integer_division; }
bool is_conversion(const isa::Instruction& each) {
  return each.kind.operation == Operation::convert;
}
bool is_division_or_root(const isa::Instruction& each) {
  return each.is_integer_division || each.kind.operation == Operation::divide ||
         each.kind.operation == Operation::sqrt;
}

}  // namespace

Verdict no_fma(const Subject& subject) {
  const Model& model = subject.model;
  const std::int64_t adds = subject.instructions_of(Operation::add);
  const std::int64_t multiplies = subject.instructions_of(Operation::multiply);
  const double saved = ratio(analysis::fusable_pairs(subject.mixes), subject.dot.instructions);
  const auto is_fma = [](const machine::Roof& roof) {
    return roof.limit.resource == machine::Resource::fma;
  };
  if (saved < 0.1 || std::ranges::none_of(model.roofs, is_fma)) return {};
  // If the compiler was allowed to fuse, then these operations do not pair up.
  if (subject.module_has_fma) return {};
  return about_arithmetic(
      subject, saved,
      {.rule = "no-fma",
       .finding = "Multiplies and adds are not fused, though this CPU has FMA.",
       .evidence = fmt::format("{} of the instructions here multiply and {} add; {} ran no FMA.",
                               percent_of(multiplies, subject.dot.instructions),
                               percent_of(adds, subject.dot.instructions),
                               model.module_name(subject.code.module)),
       .suggestion = "Build with -march=native -ffp-contract=fast. Results may change in their "
                     "last digits.",
       .of_module = true});
}

Verdict division(const Subject& subject) {
  const std::int64_t integer = analysis::executions_of(subject.listing, is_integer_division);
  const std::int64_t real = subject.instructions_of(Operation::divide);
  const std::int64_t roots = subject.instructions_of(Operation::sqrt);
  const std::int64_t all = integer + real + roots;
  const double saved = subject.excess_of(all, division_cost);
  if (saved < 0.3) return {};

  const std::int64_t most = std::max({integer, real, roots});
  const char* name = most == real    ? "Divisions"
                     : most == roots ? "Square roots"
                                     : "Integer divisions";
  const char* suggestion =
      most == real ? "Where a divisor is used again, divide once and multiply by the result; bring "
                     "fractions over a common denominator. Results may change in their last digits."
      : most == roots ? "Compare squares in place of lengths, and take each root only once."
                      : "Make the divisor a constant or a power of two, or keep a counter that "
                        "wraps in place of `%`.";
  Finding finding = about_arithmetic(
      subject, saved,
      {"division", fmt::format("{} take much of the time.", name),
       fmt::format("{} of the instructions here divide or take a root, and each costs about as "
                   "much as {} others.",
                   percent_of(all, subject.dot.instructions), division_cost),
       suggestion});
  return at_busiest_line(subject, is_division_or_root, std::move(finding));
}

Verdict conversion(const Subject& subject) {
  const std::int64_t count = subject.instructions_of(Operation::convert);
  if (ratio(count, subject.dot.instructions) < 0.15) return {};
  const double saved =
      ratio(count * conversion_cost, subject.dot.instructions + count * (conversion_cost - 1));
  Finding finding = about_arithmetic(
      subject, saved,
      {"conversion", "Numbers are converted from one type to another.",
       fmt::format("{} of the instructions here are conversions.",
                   percent_of(count, subject.dot.instructions)),
       "Keep to one type. With floats, write constants as 0.1f and call sqrtf() and its kin; keep "
       "integers that enter a formula in a floating-point variable."});
  return at_busiest_line(subject, is_conversion, std::move(finding));
}

Verdict math_calls(const Subject& subject) {
  const Model& model = subject.model;
  if (subject.math_calls.empty()) return {};
  std::int64_t elapsed_ns = 0;
  std::int64_t calls = 0;
  std::set<std::string> names;
  for (const ContextId id : subject.math_calls) {
    elapsed_ns += model.elapsed_ns(model.total_of(id));
    calls += model[id].calls;
    names.insert(model[model[id].code].name);
  }
  const auto cost = [&](ContextId id) { return model.total_of(id).instructions; };
  const Location site = model[std::ranges::max(subject.math_calls, {}, cost)].call_site;
  const bool has_power = std::ranges::any_of(
      names, [](const std::string& name) { return name.find("pow") != std::string::npos; });
  return Finding{
      .rule = "math-calls",
      .finding = "The maths library is called for one number at a time.",
      .evidence =
          fmt::format("{} of {} took {}.", counted(calls, "call"),
                      join(std::vector(names.begin(), names.end()), ", "), time_text(elapsed_ns)),
      .suggestion = fmt::format(
          "{}Move calls whose argument does not change out of the loop. For the others, gcc -O3 "
          "-march=native -ffast-math calls glibc's vector versions, which are a little less exact.",
          has_power ? "Write small powers as products. " : ""),
      .code = subject.id,
      .location = site.line != 0 ? site : subject.code.location,
      .elapsed_ns = elapsed_ns,
      .gain_ns = static_cast<double>(elapsed_ns) * (1 - 1 / vector_math_speed_up)};
}

Verdict spills(const Subject& subject) {
  const analysis::StackUse& stack = subject.stack;
  if (!subject.is_innermost() || !stack.spills()) return {};
  return about(
      subject, ratio(stack.slot_accesses, stack.instructions),
      {"spills", "The loop has more values than registers, and keeps some on the stack.",
       fmt::format("It uses {} general and {} vector registers; {} of its instructions store to "
                   "the stack frame and {} load from it.",
                   stack.general_registers, stack.vector_registers,
                   percent_of(stack.slot_stores, stack.instructions),
                   percent_of(stack.slot_accesses - stack.slot_stores, stack.instructions)),
       "Unroll less, work on a smaller block, or split the loop into parts that each need fewer "
       "values."});
}

Verdict unoptimised(const Subject& subject) {
  const analysis::StackUse& stack = subject.stack;
  if (!stack.is_unoptimised()) return {};
  return about(
      subject, 1 - 1 / optimiser_speed_up,
      {.rule = "unoptimised",
       .finding = "The code was built without optimisation.",
       .evidence = fmt::format("{} of the instructions here use a variable in the stack frame, "
                               "though registers are free.",
                               percent_of(stack.slot_accesses, stack.instructions)),
       .suggestion = "Build with -O2 or -O3, in CMake as RelWithDebInfo, and measure again.",
       .of_module = true});
}

Verdict no_debug_info(const Subject& subject) {
  if (subject.model[subject.code.function].location.line != 0) return {};
  const auto has_line = [](const analysis::HotInstruction& each) {
    return each.location.line != 0;
  };
  if (std::ranges::any_of(subject.listing, has_line)) return {};
  return about(subject, {},
               {.rule = "no-debug-info",
                .finding = "The code was built without -g, or stripped.",
                .evidence = fmt::format("{} has no source lines for it.",
                                        subject.model.module_name(subject.code.module)),
                .suggestion = "Add -g to the same options. The code stays as fast, and results "
                              "get source lines and inlined functions.",
                .of_module = true});
}

}  // namespace eaves::views::advising
