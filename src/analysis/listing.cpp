#include "analysis/listing.hpp"

#include <algorithm>
#include <map>

#include "x86/semantics/neutral.hpp"
#include "x86/semantics/reassemble.hpp"

namespace eaves::analysis {

isa::Instruction decode(std::span<const std::uint8_t> bytes, std::string_view text) {
  const auto instruction = bytes.empty() ? x86::reassemble(text) : x86::decode(bytes, 0);
  return instruction ? x86::to_neutral(*instruction) : isa::Instruction{};
}

std::int64_t executions_of(const Listing& listing, Predicate matches) {
  std::int64_t count = 0;
  for (const HotInstruction& each : listing) count += matches(each) ? each.executions : 0;
  return count;
}

profile::Location busiest_line(const Listing& listing, Predicate matches) {
  std::map<profile::Location, std::int64_t> counts{{{}, 0}};
  for (const HotInstruction& each : listing) {
    if (each.location.line != 0 && matches(each)) counts[each.location] += each.executions;
  }
  return std::ranges::max_element(counts, {}, [](const auto& line) { return line.second; })->first;
}

}  // namespace eaves::analysis
