#include "collect/dependences/watched_image.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "x86/semantics/effects.hpp"

namespace eaves::collect {
namespace {

bool is_allocator(std::string_view name) {
  constexpr std::array<std::string_view, 10> names{
      "malloc", "calloc",         "realloc",       "reallocarray", "free",
      "cfree",  "posix_memalign", "aligned_alloc", "memalign",     "__tls_get_addr"};
  return std::ranges::count(names, name) != 0 || name.starts_with("operator new") ||
         name.starts_with("operator delete");
}

}  // namespace

bool is_in_loop(const Body& body, BlockId block, SlotId loop) {
  SlotId around = body.blocks[block].loop;
  while (around && around != loop) around = body.slots[around].outer_loop;
  return bool{around};
}

FrameStep WatchedImage::step_at(capture::ContextId context, Address instruction) {
  const Frame& frame = frames_.of(context);
  return {&frame, frame.body->step_holding(frames_.in_file(context, instruction))};
}

bool WatchedImage::is_hidden(capture::ContextId id) {
  if (const auto known = is_hidden_.find(id); known != is_hidden_.end()) return known->second;
  const capture::Context& context = capture_.contexts[id];
  const Frame& frame = frames_.of(id);
  bool hidden = frame.is_resolver ||
                (frame.body->function && is_allocator(catalog_.name_of(frame.body->function)));
  if (!hidden && context.parent) {
    // The resolver ends by jumping to the function that was called.
    const bool is_resolved =
        context.origin == capture::Origin::jump && frames_.of(context.parent).is_resolver;
    hidden = is_hidden(is_resolved ? capture_.contexts[context.parent].parent : context.parent);
  }
  return is_hidden_[id] = hidden;
}

void WatchedImage::add_callee(capture::ContextId id) {
  for (; capture_.contexts[id].parent && linked_.insert(id).second;
       id = capture_.contexts[id].parent) {
    const Frame& frame = frames_.of(id);
    capture::Context called = capture_.contexts[id];
    if (capture::is_handed_over(called.origin) || frame.is_resolver || !frame.body->function ||
        &frame == &frames_.of(called.parent))
      continue;
    // A PLT stub and the resolver stand between the call and its function.
    while (called.origin == capture::Origin::jump && capture_.contexts[called.parent].parent &&
           (frames_.of(called.parent).is_resolver || !frames_.of(called.parent).body->function))
      called = capture_.contexts[called.parent];
    const FrameStep site = step_at(called.parent, called.site);
    if (!site.step || is_hidden(called.parent)) continue;
    const Address entry =
        frames_.in_file(id, capture_.routines[capture_.contexts[id].routine].entry);
    const auto [first, end] = callees.equal_range(site);
    if (is_hidden(id)) {
      allocator_calls.insert(site);
    } else if (std::none_of(first, end,
                            [&](const auto& known) { return known.second.frame == &frame; })) {
      callees.insert({site, {&frame, frame.body->block_at(entry)}});
    }
  }
}

void WatchedImage::add_loops(const capture::MemoryTrace& trace, Accumulator& accumulator) {
  std::set<FrameStep> counted;
  for (const auto& cell : trace.loops) {
    if (cell.record.address == 0 || is_hidden(cell.record.context)) continue;
    const FrameStep header = step_at(cell.record.context, cell.record.address);
    if (!header.step) continue;
    headers_[cell.record.cell] = header;
    WatchedLoop& loop = loops[header];
    loop.header = header;
    const Body& body = *header.frame->body;
    const BlockId block = body.block_at(header.get().address);
    if (!block || !body.blocks[block].is_header || header.frame->leaf) continue;
    const profile::NodeId node = frames_.node_of(*header.frame, body.blocks[block].loop);
    if (!frames_.is_kept(node)) continue;
    loop.slot = body.blocks[block].loop;
    if (counted.insert(header).second) {
      loop.iterations += accumulator.tally(node).iterations;
      loop.entries += accumulator.tally(node).calls;
    }
    loop.watch.iterations += cell.watch.iterations;
    loop.watch.instructions += cell.watch.instructions;
    loop.watch.window = std::max(loop.watch.window, cell.watch.window);
    loop.watch.whole_entries += cell.watch.whole_entries;
    loop.watch.outgrew_shadow |= cell.watch.outgrew_shadow;
    loop.watch.was_interrupted |= cell.watch.was_interrupted;
  }
}

void WatchedImage::add_thread(const capture::MemoryTrace& trace, Accumulator& accumulator) {
  add_loops(trace, accumulator);
  for (const auto& block : trace.traced_blocks) {
    add_callee(block.record.context);
    FrameStep at = step_at(block.record.context, block.record.address);
    const Body& body = *at.frame->body;
    for (std::uint32_t i = 0; i < block.record.number && at.step.index < body.steps.size();
         ++i, ++at.step.index) {
      const BlockId holder =
          i == 0 ? body.block_holding(at.get().address) : body.block_at(at.get().address);
      if (holder) traced_blocks.emplace(at.frame, holder);
    }
  }
  for (const auto& point : trace.points) {
    point_records_[point.record.cell >> capture::point_number_shift] = point.record;
    const FrameStep at = step_at(point.record.context, point.record.address);
    if (!at.step || point.address_samples.front().kind == capture::AddressSample::Kind::none)
      continue;
    capture::PointCell& kept = points[at];
    if (point.strides.executions() > kept.strides.executions()) kept = point;
  }
  for (const capture::ConflictCell& cell : trace.conflicts) {
    capture::ConflictCell& kept =
        conflicts_.try_emplace(cell.conflict, WatchedConflict{cell}).first->second.cell;
    kept.distance = std::min(kept.distance, cell.distance);
    kept.skips |= cell.skips;
    kept.read_offsets |= cell.read_offsets;
  }
}

void WatchedImage::finish() {
  // The return address that a call pushes is no variable, and neither is the state of a team.
  const auto end_at = [&](capture::PointNumber number) {
    const auto record = point_records_.find(number);
    if (record == point_records_.end() || is_hidden(record->second.context)) return FrameStep{};
    const FrameStep at = step_at(record->second.context, record->second.address);
    const Body& body = *at.frame->body;
    if (catalog_.runtime_of(body.module, body.function) == profile::Runtime::openmp)
      return FrameStep{};
    return at.step && at.get().slot != caller_slot && at.get().flow != x86::Flow::call
               ? at
               : FrameStep{};
  };
  for (auto& [key, conflict] : conflicts_) {
    conflict.sink = end_at(key.sink);
    if (!conflict.sink.step) continue;
    if (key.type != dependence::Type::read_after_write) watched_stores.insert(conflict.sink);
    if (key.source == 0) blind_stores.insert(conflict.sink);
    conflict.source = end_at(key.source);
    // A process that was killed may have left a cell without its distance.
    if (!conflict.source.step || !headers_.contains(key.loop) ||
        (key.is_carried && conflict.cell.distance == 0))
      continue;
    conflict.loop = headers_[key.loop];
    by_sink.emplace(conflict.sink, &conflict);
    if (key.is_carried) carried_by.emplace(conflict.loop, &conflict);
  }
}

bool WatchedImage::lies_in(capture::ContextId id, const WatchedLoop& loop) {
  for (; id.index < capture_.contexts.size() && capture_.contexts[id].parent;
       id = capture_.contexts[id].parent) {
    const capture::Context& context = capture_.contexts[id];
    if (&frames_.of(context.parent) != loop.header.frame) continue;
    const Body& body = *loop.header.frame->body;
    const BlockId block = body.block_holding(frames_.in_file(context.parent, context.site));
    if (block && is_in_loop(body, block, loop.slot)) return true;
  }
  return false;
}

bool WatchedImage::makes_system_calls(const Frame& frame) {
  const auto [known, is_new] = makes_system_calls_.try_emplace(&frame, false);
  if (!is_new) return known->second;
  const Body& body = *frame.body;
  bool found = false;
  for (auto block = traced_blocks.lower_bound({&frame, BlockId{0}});
       block != traced_blocks.end() && block->first == &frame; ++block)
    found =
        found || x86::is_system_call(body.bytes_of(body.steps[body.blocks[block->second].last]));
  for (auto callee = callees.lower_bound({&frame, StepId{0}});
       callee != callees.end() && callee->first.frame == &frame; ++callee)
    found = found || makes_system_calls(*callee->second.frame);
  return makes_system_calls_[&frame] = found;
}

}  // namespace eaves::collect
