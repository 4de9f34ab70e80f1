// Decodes a routine's recorded bytes into instructions, and cuts those into basic blocks.
#include <algorithm>

#include "collect/layout/body_stages.hpp"

namespace eaves::collect {
namespace {

Step decode_step(Body& body, Address address, std::span<const std::uint8_t> bytes,
                 WorkTable& works) {
  Step step{.address = address,
            .work = &no_work,
            .code = static_cast<std::uint32_t>(body.code.size()),
            .length = static_cast<std::uint8_t>(std::min<std::size_t>(bytes.size(), UINT8_MAX)),
            .flow = x86::Flow::ret};
  if (const auto facts = works.facts_of(bytes)) {
    step.length = facts->length;
    step.flow = facts->flow_facts.flow;
    step.work = facts->work;
    if (step.flow != x86::Flow::call)
      step.target = facts->flow_facts.target(bytes.first(step.length), step.end());
  }
  body.code.insert(body.code.end(), bytes.begin(), bytes.begin() + step.length);
  return step;
}

std::vector<Address> block_boundaries(const Body& body, const Pieces& pieces) {
  std::vector<Address> cuts;
  for (const Coverage* coverage : pieces.coverages) {
    for (const Coverage::BasicBlock& basic_block : coverage->basic_blocks) {
      cuts.push_back(basic_block.address);
      cuts.push_back(basic_block.address + basic_block.size);
    }
  }
  for (const Coverage::Edge& edge : pieces.edges) cuts.push_back(edge.to);
  for (auto step = body.steps.begin(); step != body.steps.end(); ++step) {
    if (step->target != 0) cuts.push_back(step->target);
    // A jump past a prefix makes instructions overlap. Both then lead to the one that follows.
    if (step + 1 != body.steps.end() && step[1].address < step->end()) cuts.push_back(step->end());
  }
  std::ranges::sort(cuts);
  return cuts;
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
  std::vector<capture::BasicBlock> basic_blocks;
  std::size_t code_size = 0;
  for (const Coverage* coverage : pieces.coverages) {
    for (const Coverage::BasicBlock& basic_block : coverage->basic_blocks) {
      basic_blocks.push_back(
          {basic_block.address, coverage->bytes_of(basic_block), basic_block.stub_instructions});
    }
    code_size += coverage->code.size();
  }
  if (pieces.coverages.size() > 1)
    std::ranges::sort(basic_blocks, {}, &capture::BasicBlock::address);
  body.code.reserve(code_size);
  body.steps.reserve(code_size / 4);

  for (const capture::BasicBlock& basic_block : basic_blocks) {
    const Address start = basic_block.address;
    const std::span bytes = basic_block.bytes;
    auto at = std::ranges::lower_bound(body.steps, start, {}, &Step::address);
    for (Address address = start; address - start < bytes.size(); address = at->end()) {
      while (at != body.steps.end() && at->address < address) ++at;
      if (at != body.steps.end() && at->address == address) continue;
      at = body.steps.insert(at, decode_step(body, address, bytes.subspan(address - start), works));
    }
    if (basic_block.stub_instructions == 0 || bytes.empty()) continue;
    at->stub_instructions = basic_block.stub_instructions;
    at->target = 0;
  }
  body.steps.shrink_to_fit();  // they are a third of all that a large program takes here
}

void cut_blocks(Body& body, const Pieces& pieces) {
  const std::vector<Address> cuts = block_boundaries(body, pieces);
  auto cut = cuts.begin();
  const Step* before = nullptr;
  for (const StepId id : body.steps.ids()) {
    const Step& step = body.steps[id];
    while (cut != cuts.end() && *cut < step.address) ++cut;
    if (before == nullptr || before->end() != step.address || before->owner != step.owner ||
        (cut != cuts.end() && *cut == step.address)) {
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
