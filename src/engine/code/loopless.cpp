#include "engine/code/loopless.hpp"

#include <algorithm>
#include <optional>

#include "flow/static_loops.hpp"

namespace eaves::engine {
namespace {

// Returns nothing if the bytes of the function at `address` do not reveal its control flow.
std::optional<flow::Sweep> sweep_function(Routines& routines, Module& module, Address address) {
  const std::optional<Range> code = module.function_at(address);
  if (!code || !module.is_plain_function(*code) || !routines.is_fixed_code(*code))
    return std::nullopt;
  flow::Sweep sweep({{pointer_to(code->begin), code->size()}, code->begin}, routines.skimmer());
  return sweep.is_whole ? std::optional(std::move(sweep)) : std::nullopt;
}

}  // namespace

std::vector<Range> loopless_parts(Routines& routines, const Routine& routine) {
  Module& module = *routine.module;
  std::optional<flow::Sweep> own = sweep_function(routines, module, routine.entry);
  if (!own) return {};
  const ByteRange code = own->code;

  // A function that this one jumps to is a part of it if it may jump back, as a cold part does.
  std::vector<flow::Sweep> parts;
  std::vector<ByteRange> callees;
  const auto is_tail_call = [&](Address target) {
    return module.has_stub_at(target) ||
           std::ranges::any_of(callees, [&](ByteRange callee) { return callee.holds(target); });
  };
  for (const flow::Jump& jump : own->jumps) {
    const auto holds_target = [&](const flow::Sweep& part) { return part.code.holds(jump.to); };
    if (jump.to == 0 || code.holds(jump.to) || is_tail_call(jump.to) ||
        std::ranges::any_of(parts, holds_target))
      continue;
    std::optional<flow::Sweep> other = sweep_function(routines, module, jump.to);
    if (!other) continue;
    const auto may_return = [&](const flow::Jump& back) {
      return back.to == 0 || code.holds(back.to);
    };
    if (std::ranges::any_of(other->jumps, may_return))
      parts.push_back(std::move(*other));
    else
      callees.push_back(other->code);
  }
  parts.push_back(std::move(*own));
  const flow::StaticLoops loops(parts, is_tail_call);

  std::vector<Range> ranges;
  bool is_open = false;
  for (const Address start : loops.starts()) {
    if (!code.holds(start) || is_open == !loops.loop_at(start)) continue;
    if (is_open)
      ranges.back().end = start;
    else
      ranges.push_back({start, code.start + code.bytes.size()});
    is_open = !is_open;
  }
  return ranges;
}

}  // namespace eaves::engine
