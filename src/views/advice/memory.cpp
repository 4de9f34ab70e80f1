// Rules on how a loop gets its data, and the limits that the roofs set to any gain.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "views/advice/rules.hpp"
#include "views/rates.hpp"
#include "views/units.hpp"

namespace eaves::views::advising {
namespace {

// How many ordinary instructions a recent core can start in the time of one gather.
constexpr std::int64_t gather_cost = 16;

std::optional<Ceiling> ceiling_of(const Subject& subject) {
  const std::optional<Bounds> bounds = bounds_of(subject.model, subject.dot);
  return bounds ? std::optional(bounds->roof) : std::nullopt;
}

// The subject's GB/s, if DRAM could be what holds it to that.
std::optional<double> rate_near_dram(const Subject& subject) {
  const double rate = ratio(subject.dot.bytes(), subject.model.elapsed_ns(subject.dot));
  for (const machine::Roof& roof : roofs_over(subject.model, subject.dot.pace)) {
    if (roof.name == "DRAM" && rate > 0.6 * roof.value && rate < 1.4 * roof.value) return rate;
  }
  return {};
}

}  // namespace

Finding about_arithmetic(const Subject& subject, double saved, Finding finding) {
  const std::optional<Ceiling> ceiling = ceiling_of(subject);
  const std::optional<double> gflops = gflops_of(subject.model, subject.dot);
  if (ceiling && gflops) saved = std::min(saved, std::max(1 - *gflops / ceiling->gflops, 0.0));
  const std::optional<double> rate = rate_near_dram(subject);
  if (rate) {
    saved /= 2;
    finding.evidence += fmt::format(
        " But its {} GB/s are near the DRAM roof: if its data come from there, which --access "
        "tells, little is to be gained.",
        format(*rate, Unit::number));
  }
  return about(subject, saved, std::move(finding));
}

Verdict gather(const Subject& subject) {
  const char* suggestion =
      "Store the data in the order in which they are used, or copy them into that order once if "
      "they are used many times. Failing that, sort the indices.";
  const std::int64_t count = subject.instructions_of(x86::Operation::gather);
  const std::int64_t excess = count * (gather_cost - 1);
  if (const double saved = ratio(excess, subject.dot.instructions + excess); saved >= 0.3) {
    return about(subject, saved,
                 {"gather", "Vectors are gathered or scattered one element at a time.",
                  fmt::format("{} of the instructions here do that, and each costs about as much "
                              "as {} others.",
                              percent_of(count, subject.dot.instructions), gather_cost),
                  suggestion});
  }
  return {};
}

Verdict at_roof(const Subject& subject) {
  const std::optional<Ceiling> ceiling = ceiling_of(subject);
  const std::optional<double> gflops = gflops_of(subject.model, subject.dot);
  if (!ceiling || !gflops || subject.dot.samples < enough_samples) return {};
  if (*gflops < 0.8 * ceiling->gflops) return {};
  const bool is_memory = std::ranges::any_of(subject.model.roofs, [&](const machine::Roof& roof) {
    return roof.name == ceiling->name && roof.kind == machine::Roof::Kind::memory;
  });
  return about(
      subject, 0,
      {"at-roof", "This is as fast as the machine allows.",
       fmt::format("Its {} GFLOP/s are {} of the {} roof.", format(*gflops, Unit::number),
                   format(100 * *gflops / ceiling->gflops, Unit::percent), ceiling->name),
       is_memory ? "Stop tuning its instructions. Only moving fewer bytes can help: fuse "
                   "it with a loop over the same data, work in blocks, or use smaller types."
                 : "Stop here. Only fewer operations, a lower precision or more cores can "
                   "help."});
}

}  // namespace eaves::views::advising
