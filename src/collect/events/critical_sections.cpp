#include "collect/events/critical_sections.hpp"

#include "capture/counter_map.hpp"
#include "x86/instruction.hpp"

namespace eaves::collect {
namespace {

using capture::BasicBlock;
using capture::ContextId;

// Returns the last instruction of the basic block that holds `address`, or 0.
Address block_of(const capture::Routine& routine, Address address) {
  const BasicBlock* block = capture::basic_block_holding(routine.basic_blocks, address);
  return block != nullptr ? block->last() : 0;
}

// The control-flow graph of a routine. A basic block is known by its last instruction.
class BlockGraph {
 public:
  BlockGraph(const capture::Capture& capture, capture::RoutineId id) {
    const capture::Routine& routine = capture.routines[id];
    successors_[before_entry].insert(block_of(routine, routine.entry));
    for (const capture::Edge& edge : capture.edges)
      if (edge.routine == id && edge.arrival == capture::Arrival::branch)
        successors_[edge.from].insert(block_of(routine, edge.to));
    for (const BasicBlock& block : routine.basic_blocks) {
      x86::Instruction last;
      if (x86::decode(block.bytes.last(block.last_bytes), block.last(), last) &&
          last.flow() == x86::Flow::call)
        successors_[block.last()].insert(block_of(routine, last.end()));
    }
  }

  static constexpr Address before_entry = 1;

  // Returns the blocks that can follow any of `starts`, going no further than any of `ends`.
  [[nodiscard]] std::set<Address> after(std::vector<Address> starts, const auto& ends) const {
    std::set<Address> reached;
    while (!starts.empty()) {
      const auto next = successors_.find(starts.back());
      starts.pop_back();
      if (next == successors_.end()) continue;
      for (const Address block : next->second)
        if (block != 0 && reached.insert(block).second && !ends.contains(block))
          starts.push_back(block);
    }
    return reached;
  }

 private:
  std::map<Address, std::set<Address>> successors_;
};

// The calls by which one context takes and releases locks.
struct LockSites {
  std::map<Address, Address> takes;  // the lock, by site
  std::set<Address> releases;
};

// A call belongs to the nearest context above it that has calls of both kinds beneath it.
std::map<ContextId, LockSites> find_lock_sites(const capture::Capture& capture) {
  std::set<std::pair<ContextId, bool>> beneath;
  for (const capture::LockCall& call : capture.lock_calls)
    for (ContextId id = call.context; id && beneath.emplace(id, call.releases).second;)
      id = capture.contexts[id].parent;

  std::map<ContextId, LockSites> sites;
  for (const capture::LockCall& call : capture.lock_calls) {
    const capture::Context* callee = &capture.contexts[call.context];
    while (callee->parent && !beneath.contains({callee->parent, !call.releases}))
      callee = &capture.contexts[callee->parent];
    if (!callee->parent) continue;
    LockSites& own = sites[callee->parent];
    if (call.releases)
      own.releases.insert(callee->site);
    else
      own.takes[callee->site] = call.lock;
  }
  return sites;
}

}  // namespace

CriticalSections::CriticalSections(const capture::Capture& capture) : capture_(capture) {
  std::map<capture::RoutineId, BlockGraph> graphs;
  for (const auto& [context, sites] : find_lock_sites(capture)) {
    const capture::RoutineId routine = capture.contexts[context].routine;
    const BlockGraph& graph = graphs.try_emplace(routine, capture, routine).first->second;
    std::vector<Address> starts(sites.releases.begin(), sites.releases.end());
    starts.push_back(BlockGraph::before_entry);
    const std::set<Address> unlocked = graph.after(starts, sites.takes);
    for (const auto& [site, lock] : sites.takes) {
      Section section{lock, graph.after({site}, sites.releases)};
      std::erase_if(section.blocks, [&](Address block) { return unlocked.contains(block); });
      sections_.emplace(context, std::move(section));
    }
  }
}

std::set<Address> CriticalSections::locks_held(ContextId context, Address instruction) const {
  std::set<Address> locks;
  while (context) {
    const capture::Context& own = capture_.contexts[context];
    for (auto [next, end] = sections_.equal_range(context); next != end; ++next)
      if (next->second.blocks.contains(block_of(capture_.routines[own.routine], instruction)))
        locks.insert(next->second.lock);
    if (capture::is_handed_over(own.origin)) break;
    instruction = own.site;
    context = own.parent;
  }
  return locks;
}

}  // namespace eaves::collect
