#include "collect/body.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "collect/body_stages.hpp"

namespace eaves::collect {
namespace {

Pieces gather(const Traces& traces, TraceId head) {
  Pieces pieces{{&traces[head]}};
  for (const TraceId part : traces[head].cold_parts) pieces.traces.push_back(&traces[part]);
  for (const Trace* trace : pieces.traces) {
    for (Trace::Edge edge : trace->edges) {
      if (edge.source) {
        const bool is_inside = edge.source == head || traces[edge.source].head == head;
        edge.arrival = is_inside ? capture::Arrival::branch : capture::Arrival::call;
      }
      pieces.edges.push_back(edge);
    }
  }
  return pieces;
}

void add_cost(Body& body, std::span<const Step> steps, SlotId slot, const WorkTable& works) {
  Cost cost{.slot = slot, .first_mix = static_cast<std::uint32_t>(body.mixes.size())};
  const auto add = [&](WorkId id) {
    const x86::Work& work = works[id];
    ++cost.instructions;
    cost.bytes_read += work.bytes_read.per_execution;
    cost.bytes_written += work.bytes_written.per_execution;
    if (const auto index = works.plain_index(id)) {
      ++cost.plain.instructions[*index];
    } else {
      add_mix(body.mixes, mix_of(work, 1, 0), 1, cost.first_mix);
    }
  };
  for (const Step& step : steps) {
    if (step.slot != slot) continue;
    add(step.work);
    for (const WorkId id : works.of_stub(step.stub_instructions)) add(id);
  }
  cost.end_mix = static_cast<std::uint32_t>(body.mixes.size());
  body.costs.push_back(cost);
}

void sum_costs(Body& body, const WorkTable& works) {
  body.costs.reserve(body.blocks.size());
  for (Block& block : body.blocks) {
    block.first_cost = static_cast<std::uint32_t>(body.costs.size());
    const std::span<const Step> steps = body.steps_of(block);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const auto known = std::span(body.costs).subspan(block.first_cost);
      if (std::ranges::find(known, steps[i].slot, &Cost::slot) == known.end()) {
        add_cost(body, steps.subspan(i), steps[i].slot, works);
      }
    }
    block.end_cost = static_cast<std::uint32_t>(body.costs.size());
  }
}

template <typename T, typename Iterator>
Id<T> id_before(Iterator after, Iterator begin) {
  return after == begin ? Id<T>{} : Id<T>{static_cast<std::uint32_t>(after - begin - 1)};
}

}  // namespace

StepId Body::step_holding(Address address) const {
  const StepId step =
      id_before<Step>(std::ranges::upper_bound(steps, address, {}, &Step::address), steps.begin());
  return step && address < steps[step].end() ? step : StepId{};
}

BlockId Body::block_holding(Address address) const {
  const BlockId block = id_before<Block>(std::ranges::upper_bound(starts, address), starts.begin());
  return block && address < blocks[block].end ? block : BlockId{};
}

BlockId Body::block_at(Address start) const {
  const BlockId block = id_before<Block>(std::ranges::upper_bound(starts, start), starts.begin());
  return block && starts[block] == start ? block : BlockId{};
}

Body& Bodies::of(TraceId trace, Body::Copy copy) {
  trace = traces_.whole_of(trace);
  std::unique_ptr<Body>& known =
      bodies_[Body::copies * trace.index + static_cast<std::size_t>(copy)];
  if (known) return *known;

  const Pieces pieces = gather(traces_, trace);
  Body& body = *(known = std::make_unique<Body>());
  body.copy = copy;
  body.module = pieces.head().module;
  const bool decoded = decode_steps(body, pieces, works_);
  find_owners(body, pieces.head(), catalog_);
  cut_blocks(body, pieces);
  lay_out_slots(body, find_control_flow(body, pieces, catalog_.binary_of(body.module)), catalog_);
  sum_costs(body, works_);
  body.executions.resize(body.blocks.size());
  if (!decoded && body.function) {
    catalog_.note(
        fmt::format("{} holds bytes that are no known instruction; they count as no work.",
                    catalog_.name_of(body.function)));
  }
  return body;
}

}  // namespace eaves::collect
