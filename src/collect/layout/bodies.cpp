#include "collect/layout/bodies.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/meanwhile.hpp"
#include "collect/layout/body_stages.hpp"

namespace eaves::collect {
namespace {

Pieces gather(const CoverageTable& coverages, CoverageId head) {
  Pieces pieces{{&coverages[head]}};
  for (const CoverageId part : coverages[head].cold_parts)
    pieces.coverages.push_back(&coverages[part]);
  pieces.edges.reserve(pieces.head().edges.size());
  for (const Coverage* coverage : pieces.coverages) {
    for (Coverage::Edge edge : coverage->edges) {
      if (edge.source) {
        const bool is_inside = edge.source == head || coverages[edge.source].head == head;
        edge.arrival = is_inside ? capture::Arrival::branch : capture::Arrival::call;
      }
      pieces.edges.push_back(edge);
    }
  }
  return pieces;
}

void add_cost(Body& body, std::span<const Step> steps, SlotId slot) {
  Cost cost{.slot = slot, .first_mix = static_cast<std::uint32_t>(body.mixes.size())};
  const auto add = [&](const Work& work) {
    ++cost.instructions;
    cost.bytes_read += work.bytes_read.per_execution;
    cost.bytes_written += work.bytes_written.per_execution;
    if (work.plain_index) {
      ++cost.plain.instructions[*work.plain_index];
    } else {
      add_mix(body.mixes, mix_of(work, 1, 0), 1, cost.first_mix);
    }
  };
  for (const Step& step : steps) {
    if (step.slot != slot) continue;
    add(*step.work);
    for (const Work& work : stub_works(step.stub_instructions)) add(work);
  }
  cost.end_mix = static_cast<std::uint32_t>(body.mixes.size());
  body.costs.push_back(cost);
}

void sum_costs(Body& body) {
  body.costs.reserve(body.blocks.size());
  for (Block& block : body.blocks) {
    block.first_cost = static_cast<std::uint32_t>(body.costs.size());
    const std::span<const Step> steps = body.steps_of(block);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const auto known = std::span(body.costs).subspan(block.first_cost);
      if (std::ranges::find(known, steps[i].slot, &Cost::slot) == known.end()) {
        add_cost(body, steps.subspan(i), steps[i].slot);
      }
    }
    block.end_cost = static_cast<std::uint32_t>(body.costs.size());
  }
  body.mixes.shrink_to_fit();
}

std::unique_ptr<Body> decoded(const Pieces& pieces, WorkTable& works) {
  auto body = std::make_unique<Body>();
  decode_steps(*body, pieces, works);
  return body;
}

}  // namespace

Bodies::Bodies(const CoverageTable& coverages, Catalog& catalog)
    : coverages_(coverages),
      catalog_(catalog),
      bodies_(Body::copies * coverages.size()),
      drafts_(coverages.size()),
      ahead_(meanwhile([this] { decode_ahead(); })) {}

Bodies::~Bodies() { is_over_ = true; }

void Bodies::decode_ahead() {
  for (auto index = static_cast<std::uint32_t>(drafts_.size()); index-- > 0 && !is_over_;) {
    const CoverageId coverage{index};
    if (coverages_[coverage].head) continue;
    std::call_once(drafts_[index].begun, [&] {
      drafts_[index].body = decoded(gather(coverages_, coverage), works_ahead_);
    });
  }
}

std::unique_ptr<Body> Bodies::build(CoverageId coverage, Body::Copy copy) {
  const Pieces pieces = gather(coverages_, coverage);
  Draft& draft = drafts_[coverage.index];
  std::call_once(draft.begun, [] {});
  std::unique_ptr<Body> made = draft.body ? std::move(draft.body) : decoded(pieces, works_);

  Body& body = *made;
  body.copy = copy;
  body.module = pieces.head().module;
  find_owners(body, pieces.head(), catalog_);
  cut_blocks(body, pieces);
  lay_out_slots(body, find_control_flow(body, pieces, catalog_.binary_of(body.module)), catalog_);
  sum_costs(body);
  body.executions.resize(body.blocks.size());
  body.exits.resize(body.blocks.size());
  if (body.function && std::ranges::count(body.steps, &no_work, &Step::work) != 0) {
    catalog_.note(
        fmt::format("{} holds bytes that are no known instruction; they count as no work.",
                    catalog_.name_of(body.function)));
  }
  return made;
}

}  // namespace eaves::collect
