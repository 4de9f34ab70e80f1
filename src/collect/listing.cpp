#include "collect/listing.hpp"

#include <algorithm>
#include <map>

#include "collect/heat.hpp"

namespace eaves::collect {
namespace {

constexpr double min_listed_share = 0.005;
constexpr std::size_t max_instructions = 20'000;
constexpr std::size_t max_instructions_of_region = 2'000;
// Shares are taken of at least this, or the start-up code of a short run would count as hot.
constexpr Heat least_total{.instructions = 10'000'000, .cpu_ns = 100'000'000};

// A loop without its inner loops, or what a body has outside all loops.
struct Region {
  const Body* body;
  SlotId loop;
  Heat heat;
};

std::int64_t sum_of(const std::unordered_map<StepId, std::int64_t>& sums, StepId step) {
  if (sums.empty()) return 0;
  const auto found = sums.find(step);
  return found != sums.end() ? found->second : 0;
}

profile::Line line_of(const Body& body, StepId id, std::int64_t executions) {
  const Step& step = body.steps[id];
  const x86::Work& work = *step.work;
  std::int64_t stub_bytes = 0;
  for (const Work& part : stub_works(step.stub_instructions)) {
    stub_bytes += part.bytes_read.of(executions, 0);
  }
  const std::int64_t amount = sum_of(body.amounts, id);
  const auto flop = [&](x86::FlopRule rule) {
    return x86::is_flop(work.kind.operation, rule) ? work.operations.of(executions, amount) : 0;
  };
  return {.instructions = executions * (1 + step.stub_instructions),
          .flop = flop(x86::FlopRule::standard),
          .advisor_flop = flop(x86::FlopRule::advisor),
          .bytes = work.bytes_read.of(executions, amount) +
                   work.bytes_written.of(executions, amount) + stub_bytes,
          .cpu_ns = sum_of(body.cpu_ns, id)};
}

void sum_lines(const Body& body, LineSums& lines, std::vector<Region>& regions, Heat& total) {
  std::map<SlotId, Heat> heats;
  for (const BlockId id : body.blocks.ids()) {
    const Block& block = body.blocks[id];
    Heat& heat = heats[block.loop];
    for (StepId index = block.first; index <= block.last; ++index.index) {
      const Step& step = body.steps[index];
      if (step.slot == caller_slot) continue;
      const profile::Line done = line_of(body, index, body.executions[id]);
      profile::Line& line = lines.of(body.slots[step.slot].function, step.site.location);
      line.instructions += done.instructions;
      line.flop += done.flop;
      line.advisor_flop += done.advisor_flop;
      line.bytes += done.bytes;
      line.cpu_ns += done.cpu_ns;
      heat += done;
      total += done;
    }
  }
  for (const auto& [loop, heat] : heats) regions.push_back({&body, loop, heat});
}

void disassemble(const Region& region, std::vector<profile::Disassembly>& listing) {
  const Body& body = *region.body;
  const std::size_t limit = std::min(max_instructions, listing.size() + max_instructions_of_region);
  const bool is_counted = region.heat.instructions > 0;
  for (const BlockId id : body.blocks.ids()) {
    const Block& block = body.blocks[id];
    if (block.loop != region.loop || (is_counted && body.executions[id] <= 0)) continue;
    for (StepId index = block.first; index <= block.last && listing.size() < limit; ++index.index) {
      const Step& step = body.steps[index];
      if (step.slot == caller_slot) continue;
      const auto instruction = x86::decode(body.bytes_of(step), step.address);
      listing.push_back({.function = body.slots[step.slot].function,
                         .loop = block.loop ? body.slots[block.loop].loop : profile::LoopId{},
                         .module = body.module,
                         .offset = step.address,
                         .location = step.site.location,
                         .text = instruction ? instruction->text() : "(bad)",
                         .executions = body.executions[id],
                         .cpu_ns = sum_of(body.cpu_ns, index)});
    }
  }
}

}  // namespace

std::vector<profile::Disassembly> list_code(const Bodies& bodies, LineSums& lines) {
  std::vector<Region> regions;
  Heat total = least_total;
  for (const auto& body : bodies.all()) {
    if (body) sum_lines(*body, lines, regions, total);
  }
  const auto share = [&](const Region& region) { return region.heat.share_of(total); };
  std::erase_if(regions, [&](const Region& region) { return share(region) < min_listed_share; });
  std::ranges::stable_sort(regions, std::greater(), share);

  std::vector<profile::Disassembly> listing;
  for (const Region& region : regions) disassemble(region, listing);
  std::ranges::stable_sort(listing, {}, [](const profile::Disassembly& row) {
    return std::pair(row.module, row.offset);
  });
  return listing;
}

}  // namespace eaves::collect
