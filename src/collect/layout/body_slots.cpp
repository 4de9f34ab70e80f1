// Interleaves a routine's functions, inlined functions and loops into its tree of slots. The first
// two nest as the debug information says, and a loop goes beneath the innermost that holds it
// whole.
#include <algorithm>
#include <map>

#include "collect/layout/body_stages.hpp"

namespace eaves::collect {
namespace {

using Kind = profile::Node::Kind;

// An owner, or a function inlined into one.
struct Scope {
  Id<Scope> parent;  // has a lower id; none for an owner, whose scope has the owner's index
  profile::FunctionId function;
  Site call;

  auto operator<=>(const Scope&) const = default;
};
using ScopeId = Id<Scope>;

// The first line of each of several kinds of instruction, outside a loop's inner loops.
struct LoopLines {
  profile::Location deciding;  // branches that repeat or leave the loop
  profile::Location branching;
  profile::Location any;
  profile::Location around;  // see line_around()
};

bool is_before(profile::Location a, profile::Location b) {
  return a.line != 0 && a.file == b.file && a.line < b.line;
}

void keep_first(profile::Location& kept, profile::Location other) {
  if (kept.line == 0 || is_before(other, kept)) kept = other;
}

class Layout {
 public:
  Layout(Body& body, const ControlFlow& flow, Catalog& catalog)
      : body_(body), flow_(flow), catalog_(catalog) {}

  void run() {
    body_.slots.add({});
    locate_steps();
    place_owners();
    place_loops();
    for (const BlockId id : body_.blocks.ids()) {
      Block& block = body_.blocks[id];
      const flow::LoopId loop = flow_.nest.innermost[id.index];
      if (loop) block.loop = loop_slots_[loop];
      for (StepId step = block.first; step <= block.last; ++step.index) {
        body_.steps[step].slot = slot_of(block.loop, scope_of_[step]);
      }
    }
  }

 private:
  void locate_steps() {
    for (const Owner& owner : body_.owners) scopes_.add({{}, owner.function});
    binary::Binary* binary = catalog_.binary_of(body_.module);
    scope_of_.reserve(body_.steps.size());
    for (Step& step : body_.steps) {
      ScopeId scope{step.owner.index};
      if (binary != nullptr && binary->may_have_lines() && scopes_[scope].function) {
        const binary::Place place = binary->place_of(step.address);
        step.site = catalog_.site(place.position);
        scope = scope_of(scope, place.inlining);
      }
      scope_of_.add(scope);
    }
  }

  ScopeId scope_of(ScopeId owner, const binary::Inlining* inlining) {
    if (inlining == nullptr) return owner;
    ScopeId& known = inlinings_[{owner, inlining}];
    if (known) return known;
    const Scope scope{
        scope_of(owner, inlining->parent),
        catalog_.function(body_.module,
                          catalog_.binary_of(body_.module)->as_written(*inlining->function)),
        catalog_.site(inlining->call)};
    // A function inlined into itself: recursion, which is folded, or its own split-off part.
    if (scope.function == scopes_[scope.parent].function) return known = scope.parent;
    ScopeId& shared = scope_ids_[scope];
    if (!shared) shared = scopes_.add(scope);
    return known = shared;
  }

  // A tail-called function goes beneath the first function that jumps to it.
  void place_owners() {
    const auto place = [&](OwnerId id, SlotId parent, Site site) {
      Owner& owner = body_.owners[id];
      owner.slot =
          owner.function ? body_.slots.add({parent, Kind::called, owner.function, site}) : parent;
    };
    for (const OwnerId root : body_.owners.ids()) {
      if (body_.owners[root].slot) continue;
      place(root, caller_slot, {});
      if (body_.owners.size() == 1) return;
      std::vector<OwnerId> queue{root};
      for (std::size_t i = 0; i < queue.size(); ++i) {
        for (const Block& block : body_.blocks) {
          if (block.owner != queue[i]) continue;
          const Step& last = body_.steps[block.last];
          const bool falls = last.flow == x86::Flow::next || last.flow == x86::Flow::branch;
          for (const BlockId to : {body_.block_at(last.target), falls ? block.next : BlockId{}}) {
            if (!to || body_.owners[body_.blocks[to].owner].slot) continue;
            queue.push_back(body_.blocks[to].owner);
            place(queue.back(), body_.owners[block.owner].slot, last.site);
          }
        }
      }
    }
  }

  void place_loops() {
    for (const flow::LoopId id : flow_.nest.loops.ids()) {
      const flow::Loop& loop = flow_.nest.loops[id];
      const SlotId outer = loop.parent ? loop_slots_[loop.parent] : SlotId{};
      if (!flow_.is_shown[id.index]) {
        loop_slots_.add(outer);
        continue;
      }
      const ScopeId holder = holder_of(loop);
      const LoopLines lines = lines_of(id, holder);
      const SlotId slot = body_.slots.add({.parent = slot_of(outer, holder),
                                           .kind = Kind::loop,
                                           .site = {choose_line(lines, outer)},
                                           .header = body_.starts[BlockId{loop.header}],
                                           .outer_loop = outer,
                                           .depth = outer ? body_.slots[outer].depth + 1 : 1});
      slots_[{slot, holder}] = slot;
      first_branches_[slot] = lines.branching;
      loop_slots_.add(slot);
      body_.blocks[BlockId{loop.header}].is_header = true;
    }
  }

  // Compilers do not always leave a loop's own line on the branch that closes it.
  profile::Location choose_line(const LoopLines& lines, SlotId outer) {
    profile::Location line = lines.deciding.line != 0 ? lines.deciding : lines.any;
    profile::Location none;
    profile::Location& outer_line = outer ? body_.slots[outer].site.location : none;
    // clang can give a vector loop a line of its body, but not the tests on either side.
    if (is_before(lines.around, line) && (!outer || is_before(outer_line, lines.around))) {
      line = lines.around;
    }
    // gcc gives the branch of an OpenMP loop the line of the loop inside it.
    if (outer && outer_line == line) keep_first(outer_line, first_branches_[outer]);
    return line;
  }

  [[nodiscard]] ScopeId holder_of(const flow::Loop& loop) const {
    ScopeId holder = scope_of_[body_.blocks[BlockId{loop.header}].first];
    for (const flow::Node node : loop.nodes) {
      const Block& block = body_.blocks[BlockId{node}];
      for (StepId step = block.first; step <= block.last; ++step.index) {
        if (!scopes_[holder].parent) return holder;
        for (ScopeId scope = scope_of_[step]; scope != holder;) {
          ScopeId& deeper = scope > holder ? scope : holder;
          deeper = scopes_[deeper].parent;
        }
      }
    }
    return holder;
  }

  // Where a step stands in the source of `holder`: its own line, or that of an inlined call.
  [[nodiscard]] profile::Location location_in(ScopeId holder, StepId step) const {
    profile::Location location = body_.steps[step].site.location;
    for (ScopeId scope = scope_of_[step]; scope != holder; scope = scopes_[scope].parent) {
      location = scopes_[scope].call.location;
    }
    return location;
  }

  // The line of the `for` or `do` is the first of those that decide whether the loop goes on.
  [[nodiscard]] LoopLines lines_of(flow::LoopId id, ScopeId holder) const {
    const flow::Loop& loop = flow_.nest.loops[id];
    LoopLines lines;
    for (const flow::Node node : loop.nodes) {
      if (flow_.nest.innermost[node] != id) continue;
      const Block& block = body_.blocks[BlockId{node}];
      const profile::Location location = location_in(holder, block.last);
      const x86::Flow flow = body_.steps[block.last].flow;
      const bool branches = flow == x86::Flow::branch || flow == x86::Flow::jump;
      keep_first(lines.any, location);
      if (branches) keep_first(lines.branching, location);
      for (const flow::Node to : flow_.graph.successors[node]) {
        const bool leaves = !flow_.nest.contains(id, to);
        if (branches && (leaves || to == loop.header)) keep_first(lines.deciding, location);
        if (leaves && loop.nodes.size() == 1)
          lines.around = line_around(BlockId{node}, BlockId{to});
      }
    }
    return lines;
  }

  // The line of the branch that follows a loop of one block, if the code before it has it too.
  [[nodiscard]] profile::Location line_around(BlockId loop, BlockId exit) const {
    const Block& block = body_.blocks[loop];
    const StepId after = body_.blocks[exit].last;
    if (body_.steps[after].flow != x86::Flow::branch || scope_of_[after] != scope_of_[block.last]) {
      return {};
    }
    const profile::Location location = body_.steps[after].site.location;
    const auto has_it = [&](const Step& step) { return step.site.location == location; };
    constexpr std::uint32_t reach = 32;
    const Step* first = &body_.steps[block.first];
    return std::any_of(first - std::min(reach, block.first.index), first, has_it)
               ? location
               : profile::Location{};
  }

  // Returns the slot for code of `scope` whose innermost loop is `loop`, if any.
  SlotId slot_of(SlotId loop, ScopeId scope) {
    const Scope& source = scopes_[scope];
    if (!source.parent) return loop ? loop : body_.owners[OwnerId{scope.index}].slot;
    SlotId& slot = slots_[{loop, scope}];
    if (!slot) {
      slot = body_.slots.add(
          {slot_of(loop, source.parent), Kind::inlined, source.function, source.call});
    }
    return slot;
  }

  Body& body_;
  const ControlFlow& flow_;
  Catalog& catalog_;
  Table<Scope> scopes_;
  Table<ScopeId, Step> scope_of_;
  Table<SlotId, flow::Loop> loop_slots_;
  std::map<SlotId, profile::Location> first_branches_;
  std::map<Scope, ScopeId> scope_ids_;
  std::map<std::pair<ScopeId, const binary::Inlining*>, ScopeId> inlinings_;
  std::map<std::pair<SlotId, ScopeId>, SlotId> slots_;
};

}  // namespace

void lay_out_slots(Body& body, const ControlFlow& flow, Catalog& catalog) {
  Layout(body, flow, catalog).run();
}

}  // namespace eaves::collect
