// Rules on what limits the core, and the gains of changes to a loop's instructions.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "views/advice/rules.hpp"
#include "views/limits/experiments.hpp"
#include "views/model/rates.hpp"
#include "views/units.hpp"

namespace eaves::views::advising {
namespace {

// A row is at its limit if that explains this share of its time.
constexpr double least_share_at_limit = 0.8;

bool is_on_chain(const analysis::HotInstruction& each) { return each.is_on_chain; }

// The gain that is promised is that of as many chains as the text names.
struct Interleaving {
  int chains;
  const char* suggestion;
};

Interleaving interleaving_for(const Subject& subject) {
  using enum isa::Operation;
  bool is_reduction = true;
  bool has_stores = false;
  bool has_loads = false;
  bool has_arithmetic = false;
  for (const analysis::HotInstruction& each : subject.listing) {
    if (!each.is_on_chain) continue;
    const isa::Operation operation = each.kind.operation;
    const bool is_real = isa::is_flop(operation, isa::FlopRule::standard);
    // The addend of a fused multiply-add is a sum only if the loop does not store it.
    is_reduction &= operation == add || operation == minmax || operation == move ||
                    (operation == fma && subject.dot.bytes_written < subject.dot.bytes / 10);
    has_arithmetic |= is_real;
    has_stores |= each.memory && each.memory->is_written;
    has_loads |= each.memory && operation == move;
  }
  if (has_stores) {
    return {4,
            "The chain leads through memory. Work on four independent rows or systems in one loop, "
            "so that their chains overlap. If it is a sum, keep it in local variables."};
  }
  if (has_loads && !has_arithmetic) {
    return {4,
            "Each load needs the one before. Walk four lists or look-ups in one loop, or use an "
            "array."};
  }
  if (is_reduction && has_arithmetic) {
    return {8,
            "Accumulate in eight variables in turn, and combine them after the loop; or work on "
            "eight independent sums in one loop. Results may change in their last digits."};
  }
  return {4,
          "Work on four independent rows, systems or streams in one loop, so that their chains "
          "overlap; or take operations off the chain."};
}

// The roof of the operations that do most of the FLOPs, at their own width.
std::optional<machine::Roof> roof_of_own_width(const Subject& subject) {
  if (subject.mixes.empty() || subject.dot.flop == 0) return {};
  const isa::Class main =
      std::ranges::max(subject.mixes, {}, [&](const profile::Mix& mix) {
        return isa::is_flop(mix.kind.operation, subject.model.flop_rule) ? mix.operations : 0;
      }).kind;
  const machine::Limit limit{
      main.operation == isa::Operation::fma ? machine::Resource::fma : machine::Resource::add,
      main.width};
  for (const machine::Roof& roof : roofs_over(subject.model, subject.dot.timing)) {
    if (roof.limit == limit && roof.precision == main.precision && roof.value > 0) return roof;
  }
  return {};
}

Finding without_gain(const Subject& subject, Finding finding) {
  finding.advises_stopping = true;
  finding.next_view = "bottlenecks";
  return about(subject, 0, std::move(finding));
}

Verdict at_core_limit(const Subject& subject) {
  const std::optional<machine::Roof> roof = roof_of_own_width(subject);
  const double gflops = gflops_of(subject.model, subject.dot).value_or(0);
  const std::string evidence = evidence_of(subject.account);
  if (roof && gflops >= least_share_at_limit * roof->value) {
    return without_gain(
        subject,
        {"at-roof",
         "The arithmetic units are full: nothing is to be gained with these instructions.",
         fmt::format("Its {} GFLOP/s are {} of the {} roof{}. {}", format(gflops, Unit::number),
                     format(100 * gflops / roof->value, Unit::percent), title_of(*roof),
                     machine::are_provisional(subject.model.roofs)
                         ? ", which was measured on a busy machine and may be too low"
                         : "",
                     evidence),
         "Stop here. Only fewer operations, a lower precision or more cores can help."});
  }
  if (!subject.is_users) return {};
  return without_gain(
      subject, {"throughput", "The core is busy, and no rule finds anything to gain.", evidence,
                "It waits for neither memory nor branches. Only fewer instructions can help."});
}

}  // namespace

std::optional<double> saved_as(const Subject& subject, Variant variant) {
  const std::optional<double> before = copy_ns(subject.model, subject.id, Variant::unchanged);
  if (!before) return {};
  const double after = copy_ns(subject.model, subject.id, variant).value_or(*before);
  return subject.account.saved_with_core(subject.account.demands.core_ns() * after / *before);
}

std::optional<double> saved_by_widening(const Subject& subject, isa::Width to) {
  const Variant variant = to == isa::Width::v512 ? Variant::vectors_512 : Variant::vectors_256;
  const std::optional<double> before = copy_ns(subject.model, subject.id, Variant::unchanged);
  const std::optional<double> after = copy_ns(subject.model, subject.id, variant);
  if (!before || !after) return {};
  // Vectors of 128 bits take as long as those of 256, for half as many elements.
  double share = *after / *before * (to == isa::Width::v128 ? 2 : 1);
  // Each entry of a loop leaves about one iteration of the wide code's length to the old code.
  if (subject.code.is_loop() && subject.mean_trips() > 0) {
    const double left_over = std::min(0.5 / share / subject.mean_trips(), 1.0);
    share += left_over * (1 - share);
  }
  return subject.account.saved_with_core(subject.account.demands.core_ns() * share);
}

Finding about_arithmetic(const Subject& subject, double saved, Finding finding) {
  const double core_ns = subject.account.demands.core_ns();
  if (core_ns == 0) return about(subject, {}, std::move(finding));
  return about(subject, subject.account.saved_with_core(core_ns * (1 - saved)), std::move(finding));
}

Verdict dependency_chain(const Subject& subject) {
  constexpr std::size_t most_listed = 4;
  const std::int64_t length = std::ranges::count_if(subject.listing, is_on_chain);
  if (length == 0 || subject.account.core_limit() != Limit::dependency_chain) return {};
  std::set<Location> lines;
  for (const analysis::HotInstruction& each : subject.listing) {
    if (each.is_on_chain && each.location.line != 0) lines.insert(each.location);
  }
  std::vector<std::string> places;
  for (const Location line : lines) {
    if (places.size() < most_listed) places.push_back(subject.model.place(line));
  }
  const Interleaving interleaving = interleaving_for(subject);
  const double shared_ns = subject.account.demands.core_ns() / interleaving.chains;
  const std::optional<double> unchained =
      std::max(saved_as(subject, Variant::no_chains), saved_as(subject, Variant::interleaved));
  Finding finding = about(
      subject, std::min(unchained, std::optional(subject.account.saved_with_core(shared_ns))),
      {"dependency-chain", "Each iteration waits for a result of the one before.",
       fmt::format(
           "{} The chain has {}{}{}.", subject.account.demands[Limit::dependency_chain].evidence,
           counted(length, "instruction"), places.empty() ? "" : ", at ", join(places, ", ")),
       interleaving.suggestion});
  return at_busiest_line(subject, is_on_chain, std::move(finding));
}

Verdict at_roof(const Subject& subject) {
  const Account& account = subject.account;
  if (account.limit == Limit::throughput &&
      account.core_ns >= least_share_at_limit * account.time_ns)
    return at_core_limit(subject);
  if (account.limit != Limit::bandwidth) return {};
  return without_gain(
      subject,
      {"at-roof",
       fmt::format("It is limited by {}: faster instructions gain nothing.", limit_text(account)),
       evidence_of(account),
       "Only moving fewer bytes can help: fuse it with a loop over the same data, work in "
       "blocks, or use smaller types."});
}

Verdict unknown_cause(const Subject& subject) {
  const Account& account = subject.account;
  if (account.limit != Limit::unknown || account.demands.core_ns() == 0) return {};
  return about(subject, {},
               {.rule = "unknown-cause",
                .finding = "The cause of its time is unknown.",
                .evidence = evidence_of(account),
                .suggestion = "Faster instructions would gain little. `eaves run --access` watches "
                              "more. Eaves does not see subnormal numbers, misses of the "
                              "instruction cache, or other programs on the same core.",
                .next_view = "bottlenecks"});
}

}  // namespace eaves::views::advising
