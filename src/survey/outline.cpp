#include "survey/outline.hpp"

#include <algorithm>
#include <tuple>

#include "x86/instruction.hpp"

namespace eaves::survey {
namespace {

using capture::Arrival;
using x86::Flow;
using x86::Instruction;
using Skim = x86::Skimmer::Skim;

// Code that no table or symbol divides can be a whole program.
constexpr std::size_t max_gap_bytes = 256 << 10;

Bytes code_of(const CodeFile& file, const CodeFile::Extent& extent) {
  const Bytes bytes = file.bytes_from(extent.start);
  return bytes.first(std::min(bytes.size(), extent.end - extent.start));
}

// The address that a RIP-relative operand names, or 0.
Address relative_operand(const Instruction& instruction) {
  const ZydisDecodedInstruction& info = instruction.info;
  const bool has_one = (info.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && info.raw.modrm.mod == 0 &&
                       info.raw.modrm.rm == 5;
  return has_one ? instruction.end() + static_cast<Address>(info.raw.disp.value) : 0;
}

// The same for the instruction at an address. A form can match bytes that are none.
Address slot_of(const Region& code, Address instruction) {
  const std::optional<Instruction> decoded = x86::decode(code.from(instruction), instruction);
  return decoded ? relative_operand(*decoded) : 0;
}

// Decoding is slow, so it is left to the few routines that need more than their flow.
template <typename Visit>
void for_each_instruction(const std::vector<capture::BasicBlock>& basic_blocks, Visit visit) {
  Instruction instruction;
  for (const capture::BasicBlock& basic_block : basic_blocks) {
    for (Address at = basic_block.address;
         x86::decode(basic_block.bytes.subspan(at - basic_block.address), at, instruction);
         at = instruction.end())
      visit(basic_block, instruction);
  }
}

// Follows the instructions before an indirect jump, for the table that a `switch` would use.
class SwitchTables {
 public:
  struct Table {
    Address address = 0;
    bool is_relative = false;
    std::uint64_t size = 0;  // 0 if unknown
  };

  void pass(const Instruction& instruction) {
    const ZydisDecodedInstruction& info = instruction.info;
    const auto& raw = info.raw;
    if (info.mnemonic == ZYDIS_MNEMONIC_LEA && relative_operand(instruction) != 0) {
      loaded_[raw.rex.R * 8 + raw.modrm.reg] = relative_operand(instruction);
    } else if (info.mnemonic == ZYDIS_MNEMONIC_CMP) {
      compared_ = raw.imm[0].size != 0 ? raw.imm[0].value.u + 1 : 0;
    } else if (info.mnemonic == ZYDIS_MNEMONIC_JNBE) {
      next_.size = compared_;
    } else if ((info.attributes & ZYDIS_ATTRIB_HAS_SIB) != 0) {
      if (info.mnemonic == ZYDIS_MNEMONIC_MOVSXD && raw.sib.scale == 2) {
        next_ = {loaded_[raw.rex.B * 8 + raw.sib.base], true, next_.size};
      } else if (raw.sib.scale == 3 && raw.sib.base == 5 && raw.modrm.mod == 0) {
        next_ = {static_cast<Address>(raw.disp.value), false, next_.size};
      }
    }
    current_ = next_;
    if (instruction.flow() != Flow::next && info.mnemonic != ZYDIS_MNEMONIC_JNBE) next_ = {};
  }

  // Of the jump that was passed last.
  [[nodiscard]] const Table& table() const { return current_; }

 private:
  std::array<Address, 16> loaded_{};
  std::uint64_t compared_ = 0;
  Table next_;
  Table current_;
};

class Sweep {
 public:
  Sweep(CodeFile& file, Outliner& outliner, x86::Skimmer& skimmer, const CodeFile::Extent& extent)
      : file_(file),
        outliner_(outliner),
        skimmer_(skimmer),
        code_{code_of(file, extent), extent.start} {}

  Outline run() && {
    skim();
    add_edge(Arrival::call, 0, code_.start);
    if (may_switch_) follow_jumps();
    connect_the_rest();
    for (const capture::BasicBlock& basic_block : outline_.basic_blocks)
      add_edge(Arrival::branch, 0, basic_block.address);
    std::ranges::sort(outline_.edges, {}, [](const capture::Edge& edge) {
      return std::tuple(edge.to, edge.arrival, edge.from);
    });
    return std::move(outline_);
  }

 private:
  struct Jump {
    Address address;
    Address basic_block;
  };

  void skim() {
    constexpr std::uint8_t int3 = 0xcc;
    bool falls_in = true;
    for (Address address = code_.start; code_.holds(address);) {
      const Bytes bytes = code_.from(address);
      const std::optional<Skim> step = skimmer_.read(bytes, address);
      if (!step || (!falls_in && (step->is_nop || bytes.front() == int3))) {
        address = step ? step->end : address + 1;
        falls_in = in_basic_block_ = false;
        continue;
      }
      if (!falls_in) orphans_.insert(address);
      falls_in = add(address, *step);
      address = step->end;
    }
    for (const Address target : targets_) orphans_.erase(target);
  }

  // Returns whether control can go on to the next instruction.
  bool add(Address address, const Skim& step) {
    if (!in_basic_block_) outline_.basic_blocks.push_back({address});
    capture::BasicBlock& basic_block = outline_.basic_blocks.back();
    basic_block.bytes = code_.from(basic_block.address).first(step.end - basic_block.address);
    starts_.push_back(address);

    in_basic_block_ = step.flow == Flow::next;
    if (step.flow == Flow::call) return add_call(address, step);
    if (step.flow == Flow::jump || step.flow == Flow::branch) {
      if (code_.holds(step.target)) {
        targets_.push_back(step.target);
      } else {
        outline_.exits.push_back({address, step.target});
      }
      may_switch_ = may_switch_ || (step.target == 0 && slot_of(code_, address) == 0);
    }
    return step.flow == Flow::next || step.flow == Flow::branch;
  }

  // What follows a call that never returns is unrelated code, and could close a false loop.
  bool add_call(Address address, const Skim& call) {
    outline_.calls[call.end - 1] = call.target;
    targets_.push_back(file_.landing_pad(address));
    const bool returns = call.target != 0 ? outliner_.returns(call.target)
                                          : !file_.is_dead_end(slot_of(code_, address));
    if (returns && code_.holds(call.end)) add_edge(Arrival::resume, 0, call.end);
    return returns;
  }

  // An indirect jump that follows an epilogue is a tail call.
  void follow_jumps() {
    SwitchTables tables;
    bool after_pop = false;
    for_each_instruction(outline_.basic_blocks, [&](const capture::BasicBlock& basic_block,
                                                    const Instruction& next) {
      tables.pass(next);
      const bool follows_pop = std::exchange(after_pop, next.info.mnemonic == ZYDIS_MNEMONIC_POP);
      if (next.flow() != Flow::jump || next.target() || relative_operand(next) != 0) return;
      if (!follow_table(next.address, tables.table()) && !follows_pop)
        unexplained_.push_back({next.address, basic_block.address});
    });
  }

  bool follow_table(Address jump, const SwitchTables::Table& table) {
    Cursor entries(table.address != 0 ? file_.bytes_from(table.address) : Bytes{}, table.address);
    std::set<Address> cases;
    for (std::uint64_t i = 0; (table.size == 0 || i < table.size) && !entries.at_end(); ++i) {
      if (i > 0 && outline_.constants().contains(entries.address())) break;  // the next table
      const Address to = table.is_relative ? table.address + entries.encoded(DW_EH_PE_sdata4)
                                           : entries.encoded(DW_EH_PE_udata8);
      if (std::ranges::binary_search(starts_, to)) {
        cases.insert(to);
      } else if (table.size == 0) {
        break;
      }
    }
    for (const Address to : cases) {
      add_edge(Arrival::branch, jump, to);
      orphans_.erase(to);
    }
    return !cases.empty();
  }

  // A computed goto may lead to any code that nothing else does. To keep the edges few, the first
  // such jump stands for all, and the others lead to it.
  void connect_the_rest() {
    if (unexplained_.empty() || orphans_.size() < 2) return;
    const Jump& first = unexplained_.front();
    for (const Address to : orphans_) add_edge(Arrival::branch, first.address, to);
    for (const Jump& jump : std::span(unexplained_).subspan(1)) {
      add_edge(Arrival::branch, jump.address, first.basic_block);
    }
  }

  void add_edge(Arrival arrival, Address from, Address to) {
    outline_.edges.push_back({.arrival = arrival, .from = from, .to = to});
  }

  CodeFile& file_;
  Outliner& outliner_;
  x86::Skimmer& skimmer_;
  Region code_;
  Outline outline_;
  bool in_basic_block_ = false;
  bool may_switch_ = false;
  std::vector<Address> starts_;    // of all instructions
  std::vector<Address> targets_;   // of direct jumps, and landing pads
  std::set<Address> orphans_;      // that no known edge leads to
  std::vector<Jump> unexplained_;  // indirect ones
};

bool can_return(CodeFile& file, x86::Skimmer& skimmer, Address function) {
  const bool is_stub = file.is_stub(function);
  const std::optional<UnwindEntry> entry = is_stub ? std::nullopt : file.unwind_entry(function);
  if (!is_stub && (!entry || entry->start != function)) return true;
  const Region code{code_of(file, {function, is_stub ? function + 16 : entry->end}), function};
  constexpr std::uint8_t ret = 0xc3;
  if (!is_stub && !code.bytes.empty() && code.bytes.back() == ret) return true;
  Flow flow = Flow::next;
  for (Address address = function; code.holds(address);) {
    const std::optional<Skim> step = skimmer.read(code.from(address), address);
    if (!step) return true;
    flow = step->flow;
    if (is_stub && flow == Flow::jump) return !file.is_dead_end(slot_of(code, address));
    const bool jumps = flow == Flow::jump || flow == Flow::branch;
    if (flow == Flow::ret || (jumps && !code.holds(step->target))) return true;
    address = step->end;
  }
  return flow == Flow::next;  // assembly can run on into the next function
}

}  // namespace

const std::set<Address>& Outline::constants() const {
  if (constants_) return *constants_;
  constants_.emplace();
  for_each_instruction(basic_blocks,
                       [&](const capture::BasicBlock&, const Instruction& instruction) {
                         const ZydisDecodedInstruction& info = instruction.info;
                         if (info.mnemonic == ZYDIS_MNEMONIC_LEA)
                           constants_->insert(relative_operand(instruction));
                         if (info.mnemonic == ZYDIS_MNEMONIC_MOV && info.raw.imm[0].size >= 32)
                           constants_->insert(info.raw.imm[0].value.u);
                       });
  return *constants_;
}

Outline Outliner::outline(const CodeFile::Extent& extent) {
  if (extent.start == extent.end) return {};
  if (!extent.is_function && extent.end - extent.start > max_gap_bytes) return {};
  return Sweep(file_, *this, skimmer_, extent).run();
}

bool Outliner::returns(Address function) {
  const auto [known, is_new] = returns_.try_emplace(function);
  if (is_new) known->second = can_return(file_, skimmer_, function);
  return known->second;
}

}  // namespace eaves::survey
