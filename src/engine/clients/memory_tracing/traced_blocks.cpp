#include "engine/clients/memory_tracing/traced_blocks.hpp"

#include <algorithm>
#include <bit>

#include "engine/cache/emitter.hpp"

namespace eaves::engine {
namespace {

using capture::Origin;
using Form = x86::Access::Form;

// These replace an access's number, which for a call would depend on how the call is encoded.
constexpr std::uint32_t return_address = 255;
constexpr std::uint32_t stub_pointer = 254;

std::uint8_t words_of(const x86::Access& access) {
  if (access.form == Form::gather)
    return 2 + ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, access.operand.index) / 64;
  return access.form == Form::masked || access.form == Form::repeated ? 2 : 1;
}

std::uint8_t lane_bytes_of(const x86::Access& access, const x86::ValueProbe& probe) {
  return access.form == Form::masked ? std::max(access.bytes / probe.lanes, 1) : 0;
}

bool is_packed(const ZydisDecodedInstruction& info) {
  return info.meta.category == ZYDIS_CATEGORY_COMPRESS ||
         info.meta.category == ZYDIS_CATEGORY_EXPAND;
}

}  // namespace

std::vector<TracedBlock> TracedBlocks::cut(const Context& context, Steps steps) {
  constexpr Address most_bytes_per_step = 4 * kib;
  if (cell_bytes_ + steps.size() * most_bytes_per_step > most_cell_bytes) {
    if (!std::exchange(has_run_out_, true))
      journal_.note("The program ran more code than can be traced; the rest has no accesses.");
    return {};
  }

  const flow::StaticLoops& nest = routines_.nest_of(*context.routine);
  std::vector<TracedBlock> traced_blocks;
  for (const Step& step : steps) {
    const x86::Operands operands = step.instruction.operands();
    const RegisterSet used = registers_of(operands) | only(rsp);
    const bool at_header = nest.is_header(step.address());
    if (traced_blocks.empty() || at_header ||
        std::popcount<RegisterSet>(traced_blocks.back().used | used) + 2 > int{register_count})
      traced_blocks.push_back(
          {.loop = &loop_at(context, step.address()), .at_header = at_header, .context = &context});
    traced_blocks.back().used |= used;
    ++traced_blocks.back().steps;
    add_step(traced_blocks.back(), step, operands);
  }
  for (TracedBlock& traced_block : traced_blocks) {
    traced_block.cell =
        new_cell(Kind::traced_block, context, steps.front().address(), traced_block.steps);
    traced_block.loop_cell = traced_block.loop->cell;
    traced_block.can_repeat = traced_block.at_header;
    for (const Point& point : traced_block.points) {
      traced_block.words += point.words;
      traced_block.can_repeat =
          traced_block.can_repeat && !point.skips_strides && point.form != Form::gather;
    }
    steps = steps.subspan(traced_block.steps);
  }
  return traced_blocks;
}

void TracedBlocks::add_step(TracedBlock& traced_block, const Step& step,
                            const x86::Operands& operands) {
  const std::size_t points = traced_block.points.size();
  add_points(traced_block, step, operands);
  traced_block.code = {traced_block.flow.empty() ? step.address() : traced_block.code.begin,
                       step.end()};
  traced_block.flow.push_back({x86::dataflow_of(step.instruction, operands),
                               static_cast<std::uint8_t>(traced_block.points.size() - points)});
  traced_block.ends_in_branch =
      step.kind == Step::Kind::branch || (step.is_indirect() && step.kind != Step::Kind::ret);
}

void TracedBlocks::add_points(TracedBlock& traced_block, const Step& step,
                              const x86::Operands& operands) {
  const x86::ValueProbe probe = x86::value_probe_of(step.instruction);
  std::uint32_t number = 0;
  for (const x86::Access& access : x86::accesses_of(step.instruction, operands, probe)) {
    const bool is_return_address = step.kind == Step::Kind::call && access.writes;
    const bool has_wide_indices = step.info().opcode % 2 != 0;
    traced_block.is_plain = traced_block.is_plain && access.form == Form::plain;
    traced_block.points.push_back(
        {.mask = memory::Hierarchy::mask_of(access.bytes),
         .cell = point_cell(*traced_block.context, step.address(),
                            is_return_address ? return_address : number++),
         .bytes = access.bytes,
         .reads = access.reads,
         .writes = access.writes,
         .form = access.form,
         .skips_strides = access.pushes_or_pops,
         .words = words_of(access),
         .lanes = probe.lanes,
         .lane_bytes = lane_bytes_of(access, probe),
         .is_packed = is_packed(step.info()),
         .index_bytes = static_cast<std::uint8_t>(has_wide_indices ? 8 : 4),
         .scale = access.operand.scale,
         .instruction = step.address()});
  }
  if (step.stub_instructions == 0) return;
  traced_block.points.push_back(
      {.mask = memory::Hierarchy::mask_of(sizeof(Address)),
       .cell = point_cell(*traced_block.context, step.address(), stub_pointer),
       .bytes = sizeof(Address),
       .reads = true,
       .form = Form::plain,
       .skips_strides = true,
       .words = 1,
       .instruction = step.address()});
}

Cell TracedBlocks::slot_of(const Context& called) {
  if (called.origin == Origin::call) return point_cell(*called.parent, called.site, return_address);
  return point_cell(called, 0, return_address);
}

Cell TracedBlocks::conflict_cell(const capture::Conflict& conflict, const Context& context) {
  constexpr std::size_t most_conflicts = 400'000;
  if (const auto known = conflicts_.find(conflict); known != conflicts_.end()) return known->second;
  if (conflicts_.size() == most_conflicts || cell_bytes_ >= most_cell_bytes) return 0;
  return conflicts_[conflict] = new_cell(Kind::conflict, context, 0, 0);
}

const TracedLoop& TracedBlocks::loop_at(const Context& context, Address instruction) {
  return loop_of(context, routines_.nest_of(*context.routine).loop_at(instruction));
}

const TracedLoop& TracedBlocks::loop_of(const Context& context, flow::LoopId id) {
  if (!id) return loop_around(context);
  if (const auto known = loops_.find({&context, id}); known != loops_.end()) return known->second;
  const flow::StaticLoops& nest = routines_.nest_of(*context.routine);
  const TracedLoop& outer = loop_of(context, nest.outer_of(id));
  return loops_[{&context, id}] = {&outer, outer.depth + 1,
                                   new_cell(Kind::loop, context, nest.header_of(id), 0)};
}

// This iterates from the outermost caller down, since recursion could overflow the engine's stack.
const TracedLoop& TracedBlocks::loop_around(const Context& context) {
  std::vector<const Context*> path;
  for (const Context* above = &context; !loops_around_.contains(above); above = above->parent) {
    if (above->site == 0 && !(nests_regions_ && above->origin == Origin::region)) {
      loops_around_[above] = &whole_thread_;
      break;
    }
    path.push_back(above);
  }
  for (; !path.empty(); path.pop_back()) {
    const TracedLoop& loop = loop_at(*path.back()->parent, path.back()->site);
    loops_around_[path.back()] = &loop;
  }
  return *loops_around_[&context];
}

Cell TracedBlocks::point_cell(const Context& context, Address instruction, std::uint32_t number) {
  Cell& cell = points_[{&context, instruction, number}];
  if (cell == 0) cell = new_cell(Kind::point, context, instruction, number);
  return cell;
}

Cell TracedBlocks::new_cell(Kind kind, const Context& context, Address address,
                            std::uint32_t number) {
  const auto cell = static_cast<Cell>(cell_bytes_);
  cell_bytes_ += kind == Kind::point          ? sizeof(capture::PointCell)
                 : kind == Kind::traced_block ? sizeof(capture::BlockCell)
                 : kind == Kind::conflict     ? sizeof(capture::ConflictCell)
                                              : sizeof(capture::LoopCell);
  journal_.add(format::CellRecord{address, context.id, cell, kind, number});
  return cell;
}

}  // namespace eaves::engine
