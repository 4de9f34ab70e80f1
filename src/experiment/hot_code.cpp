#include "experiment/hot_code.hpp"

#include <algorithm>
#include <set>

#include "base/ratio.hpp"
#include "profile/probe_share.hpp"
#include "x86/instruction.hpp"

namespace eaves::experiment {
namespace {

using profile::BlockId;

// A region is short if an entry runs no more instructions than two reorder buffers hold.
constexpr double most_short_instructions = 1000;
// A function belongs to a call site that makes this share of its calls.
constexpr double least_share_of_calls = 0.8;
// A path ends at its start once it has reached either of these. It then has enough iterations to
// hide its own loop, and still fits the caches for decoded instructions and for branches.
constexpr std::size_t enough_visits = 768;
constexpr std::size_t enough_jumps = 48;
constexpr std::size_t most_visits = 8000;

// The loop directly around each loop, in the same call of a function.
std::map<profile::LoopId, profile::LoopId> outer_loops(const profile::Profile& profile) {
  using Kind = profile::Node::Kind;
  std::map<profile::LoopId, profile::LoopId> outer;
  for (const profile::Node& node : profile.nodes) {
    if (node.kind != Kind::loop || outer.contains(node.loop)) continue;
    profile::NodeId above = node.parent;
    while (profile.nodes[above].kind == Kind::inlined) above = profile.nodes[above].parent;
    outer[node.loop] = profile.nodes[above].loop;
  }
  return outer;
}

// Names the blocks of each machine function by one of them.
Table<BlockId, profile::Block> functions_of_blocks(const profile::Profile& profile) {
  Table<BlockId, profile::Block> leaders;
  for (const BlockId id : profile.blocks.ids()) leaders.add(id);
  const auto leader = [&](BlockId id) {
    while (leaders[id] != id) id = leaders[id] = leaders[leaders[id]];
    return id;
  };
  for (const profile::Edge& edge : profile.edges) {
    if (edge.target) leaders[leader(edge.target)] = leader(edge.source);
  }
  for (const BlockId id : profile.blocks.ids()) leaders[id] = leader(id);
  return leaders;
}

}  // namespace

// Picks among alternatives in proportion to their weights, as evenly as possible.
class HotCode::Chooser {
 public:
  void add(BlockId block, std::int64_t weight) {
    if (weight <= 0) return;
    choices_.push_back({block, weight});
    total_ += weight;
  }

  BlockId next() {
    if (choices_.empty()) return {};
    for (Choice& choice : choices_) choice.credit += choice.weight;
    Choice& best = *std::ranges::max_element(choices_, {}, &Choice::credit);
    best.credit -= total_;
    return best.block;
  }

 private:
  struct Choice {
    BlockId block;
    std::int64_t weight;
    std::int64_t credit = 0;
  };

  std::vector<Choice> choices_;
  std::int64_t total_ = 0;
};

class HotCode::Walk {
 public:
  Walk(const HotCode& code, const Nest& nest)
      : code_(code), members_(nest.blocks.begin(), nest.blocks.end()), at_(nest.start) {
    std::map<BlockId, std::int64_t> inflow;
    for (const BlockId id : members_) {
      const Block& block = code.blocks_[id];
      const std::int64_t executions = code.profile_.blocks[id].executions;
      inflow[id] += executions;
      if (members_.contains(block.callee)) inflow[block.callee] -= executions;
      for (const profile::Edge& edge : block.exits) {
        exits_[id].add(edge.target, edge.count);
        inflow[edge.target] -= edge.count;
      }
    }
    for (const auto& [id, count] : inflow) entries_.add(id, count);
  }

  [[nodiscard]] BlockId at() const { return at_; }

  // Appends the current block and moves on.
  void step(Path& path) {
    const Block& block = code_.blocks_[at_];
    const std::size_t first = path.size();
    for (const profile::Disassembly* each : block.code) path.push_back({each});
    path[first].starts_iteration = block.is_header || has_left_;
    path[first].follows_gap = has_left_ || has_skipped_call_;

    const profile::Disassembly& last = *block.code.back();
    const bool enters = members_.contains(block.callee);
    has_skipped_call_ = !enters && is_call(last);
    BlockId next = exits_[at_].next();
    if (enters) returns_.push_back(std::exchange(next, block.callee));
    path.back().jumps =
        !next || code_.profile_.blocks[next].offset != last.offset + last.bytes.size();
    while (!members_.contains(next) && !returns_.empty()) {
      next = returns_.back();
      returns_.pop_back();
    }
    has_left_ = !members_.contains(next);
    at_ = has_left_ ? entries_.next() : next;
  }

 private:
  static bool is_call(const profile::Disassembly& row) {
    const auto instruction = x86::decode(row.bytes, row.offset);
    return instruction && instruction->flow() == x86::Flow::call;
  }

  const HotCode& code_;
  std::set<BlockId> members_;
  std::map<BlockId, Chooser> exits_;
  Chooser entries_;
  std::vector<BlockId> returns_;
  BlockId at_;
  bool has_left_ = false;
  bool has_skipped_call_ = false;
};

HotCode::HotCode(const profile::Profile& profile)
    : profile_(profile), blocks_(profile.blocks.size()) {
  for (const profile::Disassembly& row : profile.disassembly) {
    if (row.block) blocks_[row.block].code.push_back(&row);
  }
  for (const profile::Edge& edge : profile.edges) blocks_[edge.source].exits.push_back(edge);
  find_regions();
  link_calls();
  find_short_regions();
}

void HotCode::find_regions() {
  const Table<BlockId, profile::Block> functions = functions_of_blocks(profile_);
  std::map<std::pair<BlockId, profile::LoopId>, RegionId> ids;
  for (const BlockId id : blocks_.ids()) {
    Block& block = blocks_[id];
    if (block.code.empty()) continue;
    const profile::LoopId loop = block.code.front()->loop;
    RegionId& region = ids[{functions[id], loop}];
    if (!region) region = regions_.add({});
    block.region = region;
    block.is_header = loop && profile_.loops[loop].offset == profile_.blocks[id].offset;
    regions_[region].blocks.push_back(id);
  }
  std::map<profile::LoopId, profile::LoopId> outer = outer_loops(profile_);
  for (const auto& [key, region] : ids) {
    const auto parent = ids.find({key.first, outer[key.second]});
    if (key.second && parent != ids.end() && !lies_in(parent->second, region))
      regions_[region].parent = parent->second;
  }
}

void HotCode::link_calls() {
  std::map<std::pair<profile::ModuleId, Address>, BlockId> starts;
  for (const BlockId id : blocks_.ids()) {
    if (blocks_[id].region) starts[{profile_.blocks[id].module, profile_.blocks[id].offset}] = id;
  }
  for (const auto& [start, id] : starts) {
    Block& block = blocks_[id];
    const auto last = x86::decode(block.code.back()->bytes, block.code.back()->offset);
    if (!last || last->flow() != x86::Flow::call) continue;
    const auto callee = starts.find({start.first, last->target().value_or(0)});
    if (callee == starts.end()) continue;
    const RegionId region = blocks_[callee->second].region;
    const double share =
        ratio(profile_.blocks[id].executions, profile_.blocks[callee->second].executions);
    if (share < least_share_of_calls || regions_[region].parent || lies_in(block.region, region))
      continue;
    block.callee = callee->second;
    regions_[region].parent = block.region;
  }
}

// Inner regions count towards the length of those around them.
void HotCode::find_short_regions() {
  Table<std::int64_t, Region> instructions(regions_.size());
  Table<std::int64_t, Region> entries(regions_.size());
  for (const BlockId id : blocks_.ids()) {
    const Block& block = blocks_[id];
    if (!block.region) continue;
    const std::int64_t executions = profile_.blocks[id].executions;
    entries[block.region] += executions;
    for (RegionId region = block.region; region; region = regions_[region].parent)
      instructions[region] += executions * std::ssize(block.code);
    for (const profile::Edge& edge : block.exits) {
      const RegionId target = edge.target ? blocks_[edge.target].region : RegionId{};
      if (target && lies_in(block.region, target)) entries[target] -= edge.count;
    }
  }
  for (const RegionId id : regions_.ids()) {
    regions_[id].is_short =
        entries[id] > 0 && ratio(instructions[id], entries[id]) <= most_short_instructions;
  }
}

bool HotCode::lies_in(RegionId inner, RegionId outer) const {
  while (inner && inner != outer) inner = regions_[inner].parent;
  return inner == outer;
}

std::vector<Nest> HotCode::nests() const {
  const auto executions = [&](BlockId id) { return profile_.blocks[id].executions; };
  std::vector<Nest> nests(regions_.size());
  for (const RegionId id : regions_.ids()) {
    RegionId root = id;
    while (regions_[root].is_short && regions_[root].parent) root = regions_[root].parent;
    Nest& nest = nests[root.index];
    if (root == id) {
      nest.start = std::ranges::max(regions_[id].blocks, {}, [&](BlockId block) {
        return std::pair(blocks_[block].is_header, executions(block));
      });
    }
    for (const BlockId block : regions_[id].blocks) {
      nest.blocks.push_back(block);
      nest.instructions += executions(block) * std::ssize(blocks_[block].code);
      for (const profile::Disassembly* row : blocks_[block].code)
        nest.cpu_ns += profile::program_ns(*row);
    }
  }
  std::erase_if(nests, [](const Nest& nest) { return nest.cpu_ns == 0 || nest.instructions == 0; });
  std::ranges::stable_sort(nests, std::greater{}, &Nest::cpu_ns);
  return nests;
}

Path HotCode::path_through(const Nest& nest) const {
  Walk walk(*this, nest);
  Path path;
  const auto walk_to_start = [&] {
    do {
      walk.step(path);
    } while (walk.at() && walk.at() != nest.start && path.size() <= most_visits);
    return walk.at() == nest.start;
  };
  // The first turn has inner loops at half their trip count, as their choosers start in the middle.
  if (!walk_to_start()) return {};
  path.clear();
  const auto jumps = [&]() -> std::size_t { return std::ranges::count_if(path, &Visit::jumps); };
  while (path.size() < enough_visits && jumps() < enough_jumps) {
    if (!walk_to_start()) return {};
  }
  return path;
}

}  // namespace eaves::experiment
