#include "collect/dependences/body_facts.hpp"

#include <algorithm>

#include "collect/dependences/watched_image.hpp"
#include "flow/static_loops.hpp"

namespace eaves::collect {
namespace {

// Takes one effect back. Returns the origin of `wanted` if the effect is that, and otherwise sets
// `wanted` to the register that the value came from.
std::optional<dependence::Entry::Origin> step_back(const isa::Effect& effect, isa::Place& wanted) {
  using enum isa::Effect::Kind;
  using From = dependence::Entry::Origin;
  if (effect.kind == constant) return From::constant;
  if (effect.kind == load) return effect.is_vector() ? From::unknown : From::load;
  if (effect.kind == address && (effect.is_relative || effect.is_in_frame)) return From::address;
  const auto* input =
      std::ranges::find_if(effect.inputs, [](isa::Place at) { return at != isa::place::none; });
  if (input == effect.inputs.end() || effect.kind == other) return From::unknown;
  wanted = *input;
  return {};
}

}  // namespace

BodyFacts::BodyFacts(const Body& body, Catalog& catalog)
    : body_(body),
      catalog_(catalog),
      successors_(body.blocks.size()),
      predecessors_(body.blocks.size()) {
  const auto link = [&](BlockId from, BlockId to) {
    if (!to || body.executions[from] <= 0 || body.executions[to] <= 0) return;
    successors_[from].push_back(to);
    predecessors_[to].push_back(from);
  };
  for (const BlockId id : body.blocks.ids()) {
    const Block& block = body.blocks[id];
    const Step& last = body.steps[block.last];
    const bool is_transfer = last.flow == x86::Flow::branch || last.flow == x86::Flow::jump;
    if (is_transfer ? body.exits[id].to_next > 0
                    : block.next && body.blocks[block.next].previous == id)
      link(id, block.next);
    if (is_transfer && body.exits[id].to_target > 0) link(id, body.block_at(last.target));
  }
  for (const auto& [edge, count] : body.indirect_edges) {
    if (count > 0) link(edge.first, edge.second);
  }
}

const x86::Effects& BodyFacts::effects_of(StepId id) {
  const auto [known, is_new] = effects_.try_emplace(id);
  if (!is_new) return known->second;
  const Step& step = body_.steps[id];
  const auto instruction = x86::decode(body_.bytes_of(step), step.address);
  return known->second =
             instruction ? x86::effects_of(*instruction) : x86::Effects{.is_complete = false};
}

RegisterEntry BodyFacts::entry_of(SlotId loop, isa::Place place) {
  struct Search {
    BlockId block;
    isa::Place wanted;
    std::optional<bool> precedes_loop;
  };
  const profile::Location loop_line = body_.slots[loop].site.location;
  std::vector<Search> pending;
  std::set<BlockId> seen;
  const auto go_before = [&](BlockId block, Search search) {
    for (const BlockId before : predecessors_[block]) {
      search.block = before;
      if (!is_in_loop(body_, before, loop) && seen.insert(before).second) pending.push_back(search);
    }
  };
  go_before(body_.block_at(body_.slots[loop].header), {.wanted = place});
  constexpr std::size_t most_blocks = 200;
  for (std::size_t i = 0; i < std::min(pending.size(), most_blocks); ++i) {
    Search search = pending[i];
    const Block& block = body_.blocks[search.block];
    if (body_.steps[block.last].flow == x86::Flow::call &&
        std::ranges::count(x86::effects_of_unknown_call().all, search.wanted,
                           &isa::Effect::output) != 0)
      break;
    for (StepId step{block.last.index + 1}; step.index-- > block.first.index;) {
      const std::vector<isa::Effect>& effects = effects_of(step).all;
      for (std::size_t later = effects.size(); later > 0; --later) {
        const isa::Effect& effect = effects[later - 1];
        if (effect.output != search.wanted) continue;
        const profile::Location line = body_.steps[step].site.location;
        if (!search.precedes_loop)
          search.precedes_loop = line.file != loop_line.file || line.line < loop_line.line;
        if (const auto origin = step_back(effect, search.wanted)) {
          const Address fixed = effects.front().is_relative ? effects.front().constant : 0;
          return {{*origin, effect.constant, *search.precedes_loop}, step, fixed};
        }
      }
    }
    go_before(search.block, search);
  }
  return {};
}

void BodyFacts::find_unused_vector_lines() {
  binary::Binary* binary = catalog_.binary_of(body_.module);
  const binary::Symbol* symbol = binary != nullptr && binary->has_dwarf()
                                     ? binary->symbols().find(body_.owners.front().entry)
                                     : nullptr;
  if (symbol == nullptr) return;
  const ByteRange code = binary->code_of(*symbol);
  if (code.bytes.empty()) return;
  x86::Skimmer skimmer;
  const flow::Sweep sweep(code, skimmer);
  const flow::StaticLoops loops(sweep);
  for (const flow::Segment& segment : sweep.segments) {
    const flow::LoopId loop = loops.loop_at(segment.last);
    if (!loop || body_.block_holding(loops.header_of(loop))) continue;
    for (Address at = segment.begin; at < segment.end;) {
      const auto instruction = x86::decode(code.from(at), at);
      if (!instruction) break;
      const auto fills_vector = [](const isa::Effect& effect) {
        using enum isa::Effect::Kind;
        return effect.is_vector() &&
               (effect.kind == store || effect.kind == add || effect.kind == multiply);
      };
      if (loops.loop_at(at) == loop &&
          std::ranges::any_of(x86::effects_of(*instruction).all, fills_vector))
        unused_vector_lines_.insert(catalog_.site(binary->place_of(at).position).location);
      at = instruction->end();
    }
  }
}

bool BodyFacts::has_unused_vector_version(SlotId loop) {
  if (!std::exchange(has_sought_vectors_, true)) find_unused_vector_lines();
  return std::ranges::any_of(body_.blocks, [&](const Block& block) {
    return block.loop == loop && std::ranges::any_of(body_.steps_of(block), [&](const Step& step) {
             return step.site.location.line != 0 &&
                    unused_vector_lines_.contains(step.site.location);
           });
  });
}

}  // namespace eaves::collect
