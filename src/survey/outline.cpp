#include "survey/outline.hpp"

#include <algorithm>
#include <tuple>

#include "flow/indirect_jumps.hpp"
#include "x86/plt.hpp"

namespace eaves::survey {
namespace {

using capture::Arrival;
using x86::Flow;

// Code that no table or symbol divides can be a whole program.
constexpr std::size_t max_gap_bytes = 256 << 10;

ByteRange code_of(const CodeFile& file, Address start, Address end) {
  return ByteRange{file.bytes_from(start), start}.first(end - start);
}

bool can_return(CodeFile& file, x86::Skimmer& skimmer, Address function) {
  if (file.is_stub(function)) {
    const auto stub = x86::read_plt_stub({file.bytes_from(function), function});
    return !stub || !file.is_noreturn_slot(stub->slot);
  }
  const std::optional<UnwindEntry> entry = file.unwind_entry(function);
  if (!entry || entry->start != function) return true;
  const ByteRange code = code_of(file, function, entry->end);
  constexpr std::uint8_t ret = 0xc3;  // most functions end so, which saves their sweep
  if (code.bytes.empty() || code.bytes.back() == ret) return true;
  const flow::Sweep sweep(code, skimmer);
  return !sweep.is_whole ||
         std::ranges::count(sweep.segments, Flow::ret, &flow::Segment::flow) != 0 ||
         std::ranges::any_of(sweep.jumps, [&](const auto& jump) { return !code.holds(jump.to); });
}

}  // namespace

const std::set<Address>& Outline::constants() const {
  if (!constants_) constants_ = flow::address_constants(sweep);
  return *constants_;
}

Outline Outliner::outline(const CodeFile::Extent& extent) {
  if (extent.start == extent.end) return {};
  if (!extent.is_function && extent.end - extent.start > max_gap_bytes) return {};
  const ByteRange code = code_of(file_, extent.start, extent.end);
  Outline outline;
  // What follows a call that never returns is unrelated code, and could close a false loop.
  outline.sweep = flow::Sweep(code, skimmer_, [&](const flow::Segment& call) {
    return call.target != 0 ? returns(call.target)
                            : !file_.is_noreturn_slot(x86::rip_relative_address(code, call.last));
  });

  const auto add_edge = [&](Arrival arrival, Address from, Address to) {
    outline.edges.push_back({.arrival = arrival, .from = from, .to = to});
  };
  add_edge(Arrival::call, 0, code.start);
  std::vector<Address> landing_pads;
  for (const flow::Segment& segment : outline.sweep.segments) {
    outline.basic_blocks.push_back(
        {segment.begin, code.from(segment.begin).first(segment.end - segment.begin)});
    add_edge(Arrival::branch, 0, segment.begin);
    if (segment.flow != Flow::call) continue;
    outline.calls[segment.end - 1] = segment.target;
    landing_pads.push_back(file_.landing_pad(segment.last));
    if (segment.falls_through && code.holds(segment.end)) add_edge(Arrival::resume, 0, segment.end);
  }
  std::ranges::copy_if(outline.sweep.jumps, std::back_inserter(outline.exits),
                       [&](const flow::Jump& jump) { return !code.holds(jump.to); });
  const auto data_at = [&](Address address) { return file_.bytes_from(address); };
  for (const flow::Jump& jump : flow::resolve_indirect_jumps(outline.sweep, data_at, landing_pads))
    add_edge(Arrival::branch, jump.from, jump.to);
  std::ranges::sort(outline.edges, {}, [](const capture::Edge& edge) {
    return std::tuple(edge.to, edge.arrival, edge.from);
  });
  return outline;
}

bool Outliner::returns(Address function) {
  const auto [known, is_new] = returns_.try_emplace(function);
  if (is_new) known->second = can_return(file_, skimmer_, function);
  return known->second;
}

}  // namespace eaves::survey
