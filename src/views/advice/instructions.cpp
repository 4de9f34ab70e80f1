// Rules on instructions that are slow, or that need not be there.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/arithmetic.hpp"
#include "profile/ownership.hpp"
#include "views/advice/rules.hpp"
#include "views/limits/experiments.hpp"
#include "views/reports/dots.hpp"
#include "views/units.hpp"

namespace eaves::views::advising {
namespace {

using isa::Operation;

bool is_integer_division(const analysis::HotInstruction& each) { return each.is_integer_division; }
bool is_conversion(const analysis::HotInstruction& each) {
  return each.kind.operation == Operation::convert;
}
bool is_division_or_root(const analysis::HotInstruction& each) {
  return each.is_integer_division || each.kind.operation == Operation::divide ||
         each.kind.operation == Operation::sqrt;
}

// Variables in the frame go to registers, and arithmetic on integers alone mostly into the
// addresses of arrays.
bool survives_optimiser(const analysis::HotInstruction& each) {
  const bool is_in_frame = each.memory && each.memory->base != isa::MemoryOperand::Base::other &&
                           !each.memory->is_indexed;
  if (each.kind.operation == Operation::move) return each.memory && !is_in_frame;
  return each.kind.operation != Operation::other &&
         (each.kind.operation != Operation::integer || each.memory);
}

// The share of the maths library's time that copies of its functions save in 256-bit vectors.
std::optional<double> saved_by_vector_maths(const Model& model) {
  double time_ns = 0;
  double saved_ns = 0;
  for (const auto& [key, experiment] : model.experiments) {
    const auto [id, variant] = key;
    if (variant != Variant::vectors_256 ||
        !profile::is_math_function(model[model[id].function].bare_name))
      continue;
    const std::optional<double> before = copy_ns(model, id, Variant::unchanged);
    const std::optional<double> after = copy_ns(model, id, variant);
    if (!before || !after) continue;
    const auto own_ns = static_cast<double>(dot_of(model[id]).cpu_ns);
    time_ns += own_ns;
    saved_ns += own_ns * std::max(1 - *after / *before, 0.0);
  }
  return time_ns > 0 ? std::optional(saved_ns / time_ns) : std::nullopt;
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
  const std::string options = subject.missing_options({"-march=native", "-ffp-contract=fast"});
  if (subject.module_has_fma || options.empty()) return {};
  // Fusing saves instructions. A chain of sums stays as long as it is.
  Demands fused = subject.account.demands;
  const double saved_ns = saved * fused[Limit::throughput].ns;
  if (subject.account.core_limit() == Limit::throughput) fused.set_core(fused.core_ns() - saved_ns);
  if (saved_ns > 0 && subject.account.saved_by(fused) < least_own_gain) return {};
  return about(
      subject, saved_ns > 0 ? std::optional(subject.account.saved_by(fused)) : std::nullopt,
      {.rule = "no-fma",
       .finding = "Multiplies and adds are not fused, though this CPU has FMA.",
       .evidence = fmt::format("{} of the instructions here multiply and {} add; {} ran no FMA.",
                               percent_of(multiplies, subject.dot.instructions),
                               percent_of(adds, subject.dot.instructions),
                               model.module_name(subject.code.module)),
       .suggestion =
           fmt::format("Build with {}. Results may change in their last digits.", options),
       .of_module = true});
}

Verdict division(const Subject& subject) {
  const std::int64_t integer = analysis::executions_of(subject.listing, is_integer_division);
  const std::int64_t real = subject.instructions_of(Operation::divide);
  const std::int64_t roots = subject.instructions_of(Operation::sqrt);
  const std::int64_t all = integer + real + roots;
  const Account& account = subject.account;
  if (all == 0 || account.demands.core_ns() == 0) return {};
  // Where each divisor is new, no change to the source is known to gain anything.
  std::optional<double> saved = saved_as(subject, Variant::no_repeated_divisions);
  const bool is_repeated = saved >= least_own_gain;
  if (!is_repeated && account.limit != Limit::divider) return {};
  if (!is_repeated) saved.reset();

  const std::int64_t most = std::max({integer, real, roots});
  const char* name = most == real    ? "Divisions"
                     : most == roots ? "Square roots"
                                     : "Integer divisions";
  const char* suggestion =
      most == integer ? "Make the divisor a constant or a power of two, or keep a counter that "
                        "wraps in place of `%`."
      : is_repeated   ? "A divisor is used again: divide once, and multiply by the result. Results "
                        "may change in their last digits."
      : most == real  ? "Each divisor is new. Bring fractions over a common denominator, keep "
                        "reciprocals from one call to the next, or use single precision."
                      : "Compare squares in place of lengths, take each root only once, or use "
                        "single precision.";
  Finding finding = about(subject, saved,
                          {"division", fmt::format("{} take much of the time.", name),
                           fmt::format("{} of the instructions here divide or take a root. {}",
                                       percent_of(all, subject.dot.instructions),
                                       account.demands[Limit::divider].evidence),
                           suggestion});
  return at_busiest_line(subject, is_division_or_root, std::move(finding));
}

Verdict conversion(const Subject& subject) {
  const std::int64_t count = subject.instructions_of(Operation::convert);
  if (ratio(count, subject.dot.instructions) < 0.1) return {};
  Finding finding = about(
      subject, saved_as(subject, Variant::no_conversions),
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
  const std::string options = subject.missing_options({"-O3", "-march=native", "-ffast-math"});
  const std::optional<double> saved = saved_by_vector_maths(model);
  // A loop that calls the vector versions runs in vectors itself.
  const std::int64_t loop_ns = subject.code.is_loop() ? model.elapsed_ns(subject.dot) : 0;
  const auto time_ns = static_cast<double>(elapsed_ns + loop_ns);
  return Finding{
      .rule = "math-calls",
      .finding = "The maths library is called for one number at a time.",
      .evidence =
          fmt::format("{} of {} took {}.", counted(calls, "call"),
                      join(std::vector(names.begin(), names.end()), ", "), time_text(elapsed_ns)),
      .suggestion = fmt::format(
          "{}Move calls whose argument does not change out of the loop. For the others, {} "
          "glibc's vector versions, which are a little less exact.",
          has_power ? "Write small powers as products. " : "",
          options.empty() ? "give them a loop of their own, so that the compiler can call"
                          : fmt::format("gcc with {} calls", options)),
      .code = subject.id,
      .location = site.line != 0 ? site : subject.code.location,
      .elapsed_ns = elapsed_ns + loop_ns,
      .gain_ns = saved ? std::optional(*saved * time_ns) : std::nullopt};
}

Verdict spills(const Subject& subject) {
  const analysis::StackUse& stack = subject.stack;
  if (!subject.is_innermost() || !stack.spills()) return {};
  return about(
      subject, saved_as(subject, Variant::no_spills),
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
  if (!stack.is_unoptimised() || (subject.options.are_recorded() && subject.options.has("-O2")))
    return {};
  // An optimiser shortens the chains through the frame as well, which dropping moves does not.
  std::optional<double> saved = saved_as(subject, Variant::no_spills);
  if (saved) {
    const double kept =
        ratio(analysis::executions_of(subject.listing, survives_optimiser), stack.instructions);
    const double core_ns = kept * subject.account.demands[Limit::throughput].ns;
    saved = std::max(*saved, subject.account.saved_with_core(core_ns));
  }
  return about(
      subject, saved,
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
