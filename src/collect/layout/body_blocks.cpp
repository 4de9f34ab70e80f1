// Decodes a routine's recorded bytes into instructions, and cuts those into basic blocks.
#include <algorithm>

#include "base/search.hpp"
#include "collect/layout/body_stages.hpp"

namespace eaves::collect {
namespace {

// `code` is the offset of `bytes` in Body::code.
Step decode_step(Address address, std::size_t code, std::span<const std::uint8_t> bytes,
                 WorkTable& works) {
  Step step{.address = address,
            .work = &no_work,
            .code = static_cast<std::uint32_t>(code),
            .length = static_cast<std::uint8_t>(std::min<std::size_t>(bytes.size(), UINT8_MAX)),
            .flow = x86::Flow::ret};
  if (const auto facts = works.facts_of(bytes)) {
    step.length = facts->length;
    step.flow = facts->flow_facts.flow;
    step.work = facts->work;
    if (step.flow != x86::Flow::call)
      step.target = facts->flow_facts.target(bytes.first(step.length), step.end());
  }
  return step;
}

// Returns, for each step, whether control can come to it or leave just before it.
std::vector<bool> block_boundaries(const Body& body, const Pieces& pieces) {
  std::vector<bool> is_cut(body.steps.size());
  Address latest = 0;
  const auto cut = [&](Address address) {
    if (std::exchange(latest, address) == address) return;
    const auto step = first_from(body.steps, address, &Step::address);
    if (step != body.steps.end() && step->address == address)
      is_cut[step - body.steps.begin()] = true;
  };
  for (const Coverage* coverage : pieces.coverages) {
    for (const Coverage::BasicBlock& basic_block : coverage->basic_blocks) {
      cut(basic_block.address);
      cut(basic_block.address + basic_block.size);
    }
  }
  for (const Coverage::Edge& edge : pieces.edges) cut(edge.to);
  for (auto step = body.steps.begin(); step != body.steps.end(); ++step) {
    if (step->target != 0) cut(step->target);
    // A jump past a prefix makes instructions overlap. Both then lead to the one that follows.
    if (step + 1 != body.steps.end() && step[1].address < step->end()) cut(step->end());
  }
  return is_cut;
}

bool is_prologue(const Body& body, const Step& step) {
  const auto instruction = x86::decode(body.bytes_of(step), step.address);
  if (!instruction) return false;
  const ZydisMnemonic mnemonic = instruction->info.mnemonic;
  return mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_ENDBR64 ||
         (mnemonic == ZYDIS_MNEMONIC_SUB &&
          instruction->operands()[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
          instruction->operands()[0].reg.value == ZYDIS_REGISTER_RSP);
}

// Whether a direct jump to its own function's first instruction closes a loop, or is a tail call.
// A compiler makes a loop of any such call that needs no new frame.
bool goes_round(const Body& body, const Step& jump, const Owner& owner, const Block& entry) {
  return jump.flow == x86::Flow::branch ||
         (owner.is_compiled && !is_prologue(body, body.steps[entry.first]));
}

}  // namespace

void decode_steps(Body& body, const Pieces& pieces, WorkTable& works) {
  std::vector<Coverage::BasicBlock> basic_blocks;
  for (const Coverage* coverage : pieces.coverages) {
    const auto offset = static_cast<std::uint32_t>(body.code.size());
    const auto added = basic_blocks.insert(basic_blocks.end(), coverage->basic_blocks.begin(),
                                           coverage->basic_blocks.end());
    std::for_each(added, basic_blocks.end(), [&](auto& block) { block.offset += offset; });
    body.code.insert(body.code.end(), coverage->code.begin(), coverage->code.end());
  }
  if (pieces.coverages.size() > 1) std::ranges::sort(basic_blocks);

  Table<Step>& steps = body.steps;
  steps.reserve(body.code.size() / 2);
  for (const auto& [start, size, offset, stub_instructions] : basic_blocks) {
    const std::span bytes = std::span(body.code).subspan(offset, size);
    auto at = steps.empty() || steps.back().address < start
                  ? steps.end()
                  : first_from(steps, start, &Step::address);
    for (Address address = start; address - start < size; address = at->end()) {
      while (at != steps.end() && at->address < address) ++at;
      if (at != steps.end() && at->address == address) continue;
      const std::size_t done = address - start;
      at = steps.insert(at, decode_step(address, offset + done, bytes.subspan(done), works));
    }
    if (stub_instructions == 0 || bytes.empty()) continue;
    at->stub_instructions = stub_instructions;
    at->target = 0;
  }
  body.steps.shrink_to_fit();  // they are a third of all that a large program takes here
}

void cut_blocks(Body& body, const Pieces& pieces) {
  const std::vector<bool> is_cut = block_boundaries(body, pieces);
  body.blocks.reserve(std::count(is_cut.begin(), is_cut.end(), true));
  body.starts.reserve(body.blocks.capacity());
  const Step* before = nullptr;
  for (const StepId id : body.steps.ids()) {
    const Step& step = body.steps[id];
    if (before == nullptr || before->end() != step.address || before->owner != step.owner ||
        is_cut[id.index]) {
      body.blocks.add({.first = id, .owner = step.owner});
      body.starts.add(step.address);
    }
    body.blocks.back().last = id;
    body.blocks.back().end = step.end();
    before = &step;
  }

  body.blocks.shrink_to_fit();
  for (const BlockId id : body.blocks.ids()) {
    Block& block = body.blocks[id];
    const BlockId after{id.index + 1};
    const bool abuts = after.index < body.blocks.size() && body.starts[after] == block.end;
    block.next = abuts ? after : body.block_at(block.end);
    block.is_entry = body.starts[id] == body.owners[block.owner].entry;
  }
  for (const Block& block : body.blocks) {
    const Step& last = body.steps[block.last];
    const Owner& owner = body.owners[block.owner];
    const BlockId entry = last.target == owner.entry ? body.block_at(last.target) : BlockId{};
    if (entry && goes_round(body, last, owner, body.blocks[entry])) {
      body.blocks[entry].is_entry = false;
    }
  }
}

}  // namespace eaves::collect
