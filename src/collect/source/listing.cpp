#include "collect/source/listing.hpp"

#include <algorithm>
#include <map>

#include "collect/source/heat.hpp"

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

void add_work(profile::Line& line, const Step& step, std::int64_t executions,
              std::int64_t probe_value) {
  const Work& work = *step.work;
  line.instructions += executions * (1 + step.stub_instructions);
  line.bytes +=
      work.bytes_read.of(executions, probe_value) + work.bytes_written.of(executions, probe_value);
  if (step.stub_instructions != 0) {
    for (const Work& part : stub_works(step.stub_instructions))
      line.bytes += part.bytes_read.of(executions, 0);
  }
  if (work.plain_index) return;
  const std::int64_t operations = work.operations.of(executions, probe_value);
  if (isa::is_flop(work.kind.operation, isa::FlopRule::standard)) line.flop += operations;
  if (isa::is_flop(work.kind.operation, isa::FlopRule::advisor)) line.advisor_flop += operations;
}

// None unless the step was inlined from a library's header into code of the user's.
UserCall user_call_of(const Body& body, const Step& step, UserLines& user_lines) {
  using Kind = profile::Node::Kind;
  if (step.site.location.line != 0 && !user_lines.is_in_library(step.site.location)) return {};
  for (SlotId id = step.slot; body.slots[id].kind != Kind::called; id = body.slots[id].parent) {
    const Slot& slot = body.slots[id];
    if (slot.kind != Kind::inlined || slot.site.location.line == 0) continue;
    if (user_lines.is_in_library(slot.site.location)) continue;
    // Code without a line goes by where its function is declared.
    if (step.site.location.line == 0 && !user_lines.is_in_library(slot.function)) return {};
    return {body.slots[slot.parent].function, slot.site.location};
  }
  return {};
}

void sum_lines(const Body& body, UserLines& user_lines, LineSums& lines,
               std::vector<Region>& regions, Heat& total) {
  Table<Heat, Slot> heats(body.slots.size());  // by loop, and in caller_slot what is outside all
  const auto add = [&](const Block& block, const Step& step, const profile::Line& done) {
    if (step.slot == caller_slot) return;
    profile::Line& line = body.interpreter
                              ? lines.of(body.interpreter, {})
                              : lines.of(body.slots[step.slot].function, step.site.location,
                                         user_call_of(body, step, user_lines));
    line.instructions += done.instructions;
    line.flop += done.flop;
    line.advisor_flop += done.advisor_flop;
    line.bytes += done.bytes;
    line.cpu_ns += done.cpu_ns;
    line.probes += done.probes;
    heats[block.loop ? block.loop : caller_slot] += done;
    total += done;
  };
  for (const BlockId id : body.blocks.ids()) {
    if (body.executions[id] == 0) continue;
    // Steps that follow each other on one line are added at once.
    const std::span steps = body.steps_of(body.blocks[id]);
    profile::Line done;
    for (auto step = steps.begin(); step != steps.end(); ++step) {
      add_work(done, *step, body.executions[id], 0);
      if (step + 1 == steps.end() || step[1].slot != step->slot ||
          step[1].site.location != step->site.location)
        add(body.blocks[id], *step, std::exchange(done, {}));
    }
  }
  const auto add_to_step = [&](StepId id, const profile::Line& done) {
    add(*std::ranges::lower_bound(body.blocks, id, {}, &Block::last), body.steps[id], done);
  };
  for (const auto& [id, probe_value] : body.probe_values) {
    profile::Line done;
    add_work(done, body.steps[id], 0, probe_value);
    add_to_step(id, done);
  }
  for (const auto& [id, time] : body.times)
    add_to_step(id, {.cpu_ns = time.cpu_ns, .probes = time.probes});

  for (const SlotId slot : heats.ids()) {
    if (!body.interpreter && (heats[slot].instructions != 0 || heats[slot].cpu_ns != 0))
      regions.push_back({&body, slot == caller_slot ? SlotId{} : slot, heats[slot]});
  }
}

using StoredBlocks = std::map<std::pair<const Body*, BlockId>, profile::BlockId>;

void disassemble(const Region& region, UserLines& user_lines, profile::Profile& profile,
                 StoredBlocks& stored) {
  std::vector<profile::Disassembly>& listing = profile.disassembly;
  const Body& body = *region.body;
  const std::size_t limit = std::min(max_instructions, listing.size() + max_instructions_of_region);
  const bool is_counted = region.heat.instructions > 0;
  for (const BlockId id : body.blocks.ids()) {
    const Block& block = body.blocks[id];
    if (block.loop != region.loop || (is_counted && body.executions[id] <= 0)) continue;
    const std::size_t first_row = listing.size();
    for (StepId index = block.first; index <= block.last && listing.size() < limit; ++index.index) {
      const Step& step = body.steps[index];
      if (step.slot == caller_slot) continue;
      const std::span bytes = body.bytes_of(step);
      const auto instruction = x86::decode(bytes, step.address);
      const UserCall user = user_call_of(body, step, user_lines);
      const Body::Time time = body.times.contains(index) ? body.times.at(index) : Body::Time{};
      listing.push_back({.function = body.slots[step.slot].function,
                         .loop = block.loop ? body.slots[block.loop].loop : profile::LoopId{},
                         .module = body.module,
                         .offset = step.address,
                         .location = user.function ? user.location : step.site.location,
                         .text = instruction ? instruction->text() : "(bad)",
                         .executions = body.executions[id],
                         .cpu_ns = time.cpu_ns,
                         .probes = time.probes,
                         .bytes = {bytes.begin(), bytes.end()}});
    }
    const std::span rows = std::span(listing).subspan(first_row);
    if (rows.size() != body.steps_of(block).size()) continue;
    const profile::BlockId whole =
        profile.blocks.add({body.module, body.starts[id], body.executions[id]});
    stored[{&body, id}] = whole;
    for (profile::Disassembly& row : rows) row.block = whole;
  }
}

std::vector<profile::Edge> edges_of(const StoredBlocks& stored) {
  std::map<std::pair<profile::BlockId, profile::BlockId>, std::int64_t> counts;
  for (const auto& entry : stored) {
    const Body& body = *entry.first.first;
    const BlockId from = entry.first.second;
    const auto add = [&](BlockId to, std::int64_t count) {
      const auto target = stored.find({&body, to});
      if (count > 0)
        counts[{entry.second, target != stored.end() ? target->second : profile::BlockId{}}] +=
            count;
    };
    add(body.blocks[from].next, body.exits[from].to_next);
    add(body.block_at(body.steps[body.blocks[from].last].target), body.exits[from].to_target);
    for (auto edge = body.indirect_edges.lower_bound({from, BlockId{0}});
         edge != body.indirect_edges.end() && edge->first.first == from; ++edge)
      add(edge->first.second, edge->second);
  }
  std::vector<profile::Edge> edges;
  edges.reserve(counts.size());
  for (const auto& [ends, count] : counts) edges.push_back({ends.first, ends.second, count});
  return edges;
}

}  // namespace

void list_code(const Bodies& bodies, UserLines& user_lines, LineSums& lines,
               profile::Profile& profile) {
  std::vector<Region> regions;
  Heat total = least_total;
  for (const auto& body : bodies.all()) {
    if (body) sum_lines(*body, user_lines, lines, regions, total);
  }
  const auto share = [&](const Region& region) { return region.heat.share_of(total); };
  std::erase_if(regions, [&](const Region& region) { return share(region) < min_listed_share; });
  std::ranges::stable_sort(regions, std::greater(), share);

  StoredBlocks stored;
  for (const Region& region : regions) disassemble(region, user_lines, profile, stored);
  profile.edges = edges_of(stored);
  std::ranges::stable_sort(profile.disassembly, {}, [](const profile::Disassembly& row) {
    return std::pair(row.module, row.offset);
  });
}

}  // namespace eaves::collect
