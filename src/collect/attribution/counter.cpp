#include "collect/attribution/counter.hpp"

#include <algorithm>

#include "capture/counter_map.hpp"

namespace eaves::collect {

using capture::Arrival;

void Counter::add(const capture::ThreadCounts& counts) {
  for (auto next = counts.transfers.begin();
       next != counts.transfers.end() && capture_.is_counted;) {
    const capture::ContextId context = next->context;
    for (transfers_.clear(); next != counts.transfers.end() && next->context == context; ++next) {
      transfers_.push_back(*next);
    }
    add_context(context);
  }
  for (const capture::ProbeValue& probe_value : counts.probe_values) add_probe_value(probe_value);
  for (const capture::PythonFlops& flops : counts.python_flops) add_python_flops(flops);
  for (const capture::Time& time : counts.times) add_time(time);
  if (counts.own_ns > 0)
    accumulator_.tally(tree_.stand_in(profile::overhead_row)).cpu_ns += counts.own_ns;
}

void Counter::add_context(capture::ContextId context) {
  const Frame& frame = frames_.of(context);
  const Body& body = *frame.body;
  if (sums_.size() < body.slots.size()) sums_.resize(body.slots.size());
  implied_.complete(transfers_);
  for (const capture::Transfer& transfer : transfers_) {
    Route& route = routes_[transfer.edge];
    if (!route.is_known) route = route_of(body, transfer.edge);
    // There is no route into new code of a process that is still running.
    if (route.first && transfer.count != 0) follow(frame, route, transfer.count);
  }
  for (const SlotId slot : used_) add_to(frame, slot, std::exchange(sums_[slot], {}));
  used_.clear();
}

void Counter::follow(const Frame& frame, Route& route, std::int64_t count) {
  const Table<Block>& blocks = frame.body->blocks;
  if (route.from) {
    if (std::exchange(route.copy, frame.body->copy) != frame.body->copy || !route.edge_count)
      route.edge_count = &frame.body->edge_count(route.from, route.first);
    *route.edge_count += count;
  }
  if (route.enters)
    enter(frame, route.from ? &blocks[route.from] : nullptr, blocks[route.first], count);
  if (route.continues_caller && !frame.leaf)
    accumulator_.tally(frames_.own_node(frame)).calls -= count;
  for (BlockId id = route.first;; id = blocks[id].next) {
    const Block& block = blocks[id];
    if (!route.stays_in_loop && block.is_header && !frame.leaf)
      accumulator_.tally(frames_.node_of(frame, block.loop)).iterations += count;
    execute(frame, id, count);
    if (id == route.last) return;
    frame.body->exits[id].to_next += count;
    if (!route.stays_in_loop) enter(frame, &block, blocks[block.next], count);
  }
}

Counter::Route Counter::route_of(const Body& body, capture::EdgeId id) const {
  const capture::Edge& edge = capture_.edges[id];
  const capture::Routine& routine = capture_.routines[edge.routine];
  const Address bias = bias_of(capture_, routine);
  const capture::BasicBlock* basic_block = implied_.target_of(id);
  Route route{.first = body.block_at(edge.to - bias), .is_known = true};
  if (basic_block == nullptr || !route.first) return {.is_known = true};

  const Address end = basic_block->address + basic_block->bytes.size() - bias;
  const Block& to = body.blocks[route.first];
  route.stays_in_loop = !to.is_header;
  route.last = route.first;
  while (body.blocks[route.last].end < end && body.blocks[route.last].next) {
    route.last = body.blocks[route.last].next;
    const Block& block = body.blocks[route.last];
    route.stays_in_loop &= !block.is_header && block.loop == to.loop && block.owner == to.owner;
  }
  if (edge.arrival == Arrival::branch ||
      (edge.source && frames_.share_a_body(edge.source, edge.routine))) {
    route.from = body.block_holding(edge.from - bias);
  }
  if (edge.arrival == Arrival::resume) route.from = to.previous;
  route.continues_caller = frames_.continues_cold_caller(body, edge);
  route.enters = route.from ? body.blocks[route.from].loop != to.loop ||
                                  body.is_tail_call(body.blocks[route.from], to)
                            : edge.arrival == Arrival::call || edge.arrival == Arrival::jump;
  return route;
}

// Counts the call that an edge makes, if any, and the loops that it enters.
void Counter::enter(const Frame& frame, const Block* from, const Block& to, std::int64_t count) {
  const Body& body = *frame.body;
  if (frame.leaf) {
    const bool is_call = frame.opens_leaf && from == nullptr &&
                         body.steps[to.first].address == body.owners[to.owner].entry;
    if (is_call) accumulator_.tally(frame.leaf).calls += count;
    return;
  }
  SlotId left;
  if (from == nullptr || body.is_tail_call(*from, to)) {
    const Owner& owner = body.owners[to.owner];
    const bool is_whole_call = body.slots[owner.slot].parent != caller_slot || frame.has_calls;
    if (owner.function && is_whole_call) {
      accumulator_.tally(frames_.node_of(frame, owner.slot)).calls += count;
    }
  } else if (from->is_detached && !to.is_detached) {
    return;
  } else {
    left = from->loop;
  }
  for (SlotId loop = to.loop; loop && loop != left;) {
    if (left && body.slots[left].depth > body.slots[loop].depth) {
      left = body.slots[left].outer_loop;
    } else {
      accumulator_.tally(frames_.node_of(frame, loop)).calls += count;
      loop = body.slots[loop].outer_loop;
    }
  }
}

inline void Counter::execute(const Frame& frame, BlockId id, std::int64_t count) {
  Body& body = *frame.body;
  const Block& block = body.blocks[id];
  body.executions[id] += count;
  for (std::uint32_t i = block.first_cost; i < block.end_cost; ++i) {
    const Cost& cost = body.costs[i];
    Sum& sum = sums_[cost.slot];
    if (!std::exchange(sum.is_used, true)) used_.push_back(cost.slot);
    sum.instructions += count * cost.instructions;
    sum.bytes_read += count * cost.bytes_read;
    sum.bytes_written += count * cost.bytes_written;
    sum.plain.add(cost.plain, count);
    if (cost.first_mix == cost.end_mix) continue;
    std::vector<profile::Mix>& mixes = accumulator_.mixes(frames_.node_of(frame, cost.slot));
    for (std::uint32_t mix = cost.first_mix; mix < cost.end_mix; ++mix) {
      add_mix(mixes, body.mixes[mix], count);
    }
  }
}

void Counter::add_to(const Frame& frame, SlotId slot, const Sum& sum) {
  const profile::NodeId node = frames_.node_of(frame, slot);
  profile::Tally& tally = accumulator_.tally(node);
  tally.instructions += sum.instructions;
  tally.bytes_read += sum.bytes_read;
  tally.bytes_written += sum.bytes_written;
  accumulator_.plain_mix(node).add(sum.plain, 1);
  if (slot != caller_slot) return;
  profile::Line& line = line_of_caller(frame);
  line.instructions += sum.instructions;
  line.bytes += sum.bytes_read + sum.bytes_written;
}

void Counter::add_calls(capture::ContextId id, std::int64_t calls) {
  const capture::Context& context = capture_.contexts[id];
  const Frame& frame = frames_.of(id);
  const bool is_cold_part =
      context.origin == capture::Origin::jump &&
      frames_.share_a_body(context.routine, capture_.contexts[context.parent].routine);
  // Whether a part was called depends on its caller, so such a call stays where it was counted.
  if (frame.body->piece == binary::Piece::part) return;
  if (!is_cold_part && !frame.leaf && frame.has_calls && frame.body->function)
    accumulator_.tally(frames_.own_node(frame)).calls += calls;
}

void Counter::add_probe_value(const capture::ProbeValue& probe_value) {
  if (probe_value.sum == 0) return;
  if (probe_value.instruction == capture::ProbeValue::moved_calls)
    return add_calls(probe_value.context, probe_value.sum);
  if (probe_value.instruction == capture::ProbeValue::region_entries) {
    if (const auto region = frames_.region_of(probe_value.context))
      accumulator_.tally(region).calls += probe_value.sum;
    return;
  }
  const Frame& frame = frames_.of(probe_value.context);
  Body& body = *frame.body;
  const StepId id =
      body.step_holding(frames_.in_file(probe_value.context, probe_value.instruction));
  if (!id) return;  // the process was killed before this block was counted
  const Step& step = body.steps[id];
  const x86::Work& work = *step.work;
  const profile::NodeId node = frames_.node_of(frame, step.slot);
  profile::Tally& tally = accumulator_.tally(node);
  tally.bytes_read += work.bytes_read.of(0, probe_value.sum);
  tally.bytes_written += work.bytes_written.of(0, probe_value.sum);
  add_mix(accumulator_.mixes(node), mix_of(work, 0, probe_value.sum));
  body.probe_values[id] += probe_value.sum;
}

// Moves the instructions from the interpreter's row to that of a Python function.
void Counter::add_python_flops(const capture::PythonFlops& flops) {
  const std::optional<x86::Instruction> instruction = x86::decode(flops.instruction, 0);
  if (!instruction) return;
  const x86::Work work = x86::work_of(*instruction);
  const Frame& frame = frames_.of(flops.context);
  const auto add = [&](profile::NodeId node, profile::Location location, std::int64_t count) {
    profile::Tally& tally = accumulator_.tally(node);
    tally.instructions += count;
    tally.bytes_read += work.bytes_read.of(count, 0);
    add_mix(accumulator_.mixes(node), mix_of(work, count, 0));
    profile::Line& line = line_of(frame, node, location);
    line.instructions += count;
    line.bytes += work.bytes_read.of(count, 0);
    line.advisor_flop += work.operations.of(count, 0);
    if (isa::is_flop(work.kind.operation, isa::FlopRule::standard))
      line.flop += work.operations.of(count, 0);
  };
  add(frame.leaf, frame.site.location, flops.count);
  add(frames_.interpreter_node(flops.context), {}, -flops.count);
}

Counter::Place Counter::place_of(capture::ContextId context, Address instruction) {
  const Frame& frame = frames_.of(context);
  const Body& body = *frame.body;
  const StepId step = body.step_holding(frames_.in_file(context, instruction));
  const SlotId slot = step ? body.steps[step].slot : body.owners.front().slot;
  return {frame, step, slot, frames_.node_of(frame, slot)};
}

void Counter::add_time(const capture::Time& time) {
  const auto add_to = [&](auto& row) {
    row.cpu_ns += time.cpu_ns;
    row.probes += time.probes;
  };
  const auto [frame, step, slot, node] = place_of(time.context, time.instruction);
  profile::Tally& tally = accumulator_.tally(node);
  add_to(tally);
  tally.wait_ns += time.wait_ns;
  tally.samples += time.samples;
  if (time.first_ns != 0 && (tally.first_ns == 0 || time.first_ns < tally.first_ns)) {
    tally.first_ns = time.first_ns;
  }
  tally.last_ns = std::max(tally.last_ns, time.last_ns);

  if (slot == caller_slot || frame.is_python) {
    add_to(line_of_caller(frame));
  } else if (step) {
    add_to(frame.body->times[step]);
  } else {
    add_to(line_of(frame, node, {}));
  }
}

profile::Line& Counter::line_of_caller(const Frame& frame) {
  return line_of(frame, frames_.node_of(frame, caller_slot), frame.site.location);
}

profile::Line& Counter::line_of(const Frame& frame, profile::NodeId node,
                                profile::Location location) {
  return lines_[frame.body->copy].of(tree_[node].function, location);
}

}  // namespace eaves::collect
