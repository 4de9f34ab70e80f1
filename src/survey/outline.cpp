#include "survey/outline.hpp"

#include <algorithm>
#include <tuple>

#include "x86/instruction.hpp"

namespace eaves::survey {
namespace {

using capture::Arrival;
using x86::Flow;
using x86::Instruction;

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

bool is_padding(const Instruction& instruction) {
  return instruction.info.mnemonic == ZYDIS_MNEMONIC_NOP ||
         instruction.info.mnemonic == ZYDIS_MNEMONIC_INT3;
}

// Whether nothing of its form says anything about jumps, their tables or the addresses taken.
bool is_dull(const Instruction& instruction) {
  const ZydisDecodedInstruction& info = instruction.info;
  const bool is_mov = info.mnemonic == ZYDIS_MNEMONIC_MOV;
  const bool may_load_case =
      is_mov && info.operand_width == 64 && info.raw.modrm.mod != 3 && info.opcode == 0x8b;
  constexpr std::array telling{ZYDIS_MNEMONIC_LEA, ZYDIS_MNEMONIC_CMP, ZYDIS_MNEMONIC_MOVSXD,
                               ZYDIS_MNEMONIC_POP};
  return instruction.flow() == Flow::next && !may_load_case &&
         !(is_mov && info.raw.imm[0].size >= 32) &&
         std::ranges::find(telling, info.mnemonic) == telling.end();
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
  Sweep(CodeFile& file, Outliner& outliner, DullForms& dull_forms, const CodeFile::Extent& extent)
      : file_(file),
        outliner_(outliner),
        dull_forms_(dull_forms),
        code_{code_of(file, extent), extent.start} {}

  Outline run() && {
    decode();
    add_way(Arrival::call, 0, code_.start);
    for (const Jump& jump : jumps_) {
      if (!follow_table(jump) && !jump.follows_epilogue) unexplained_.push_back(jump);
    }
    connect_the_rest();
    for (const capture::Run& run : outline_.runs) add_way(Arrival::branch, 0, run.address);
    std::ranges::sort(outline_.ways, {}, [](const capture::Way& way) {
      return std::tuple(way.to, way.arrival, way.from);
    });
    return std::move(outline_);
  }

 private:
  struct Jump {
    Address address;
    Address run;
    SwitchTables::Table table;
    bool follows_epilogue;
  };

  void decode() {
    bool falls_in = true;
    for (Address address = code_.start; code_.holds(address);) {
      if (const auto dull = falls_in ? dull_forms_.find(code_.from(address)) : std::nullopt) {
        extend_run(address, address + dull->length);
        in_run_ = true;
        after_pop_ = false;
        address += dull->length;
        continue;
      }
      const std::optional<Instruction> instruction = x86::decode(code_.from(address), address);
      if (instruction && is_dull(*instruction)) dull_forms_.add(*instruction, code_.from(address));
      if (!instruction || (!falls_in && is_padding(*instruction))) {
        address = instruction ? instruction->end() : address + 1;
        falls_in = in_run_ = false;
        continue;
      }
      if (!falls_in) orphans_.insert(address);
      falls_in = add(*instruction);
      address = instruction->end();
    }
    for (const Address target : targets_) orphans_.erase(target);
  }

  const capture::Run& extend_run(Address instruction, Address end) {
    if (!in_run_) outline_.runs.push_back({instruction});
    capture::Run& run = outline_.runs.back();
    run.bytes = code_.from(run.address).first(end - run.address);
    starts_.push_back(instruction);
    return run;
  }

  // Returns whether control can go on to the next instruction.
  bool add(const Instruction& instruction) {
    const capture::Run& run = extend_run(instruction.address, instruction.end());
    tables_.pass(instruction);

    const ZydisMnemonic mnemonic = instruction.info.mnemonic;
    const bool follows_pop = std::exchange(after_pop_, mnemonic == ZYDIS_MNEMONIC_POP);
    if (mnemonic == ZYDIS_MNEMONIC_LEA) outline_.constants.insert(relative_operand(instruction));
    if (mnemonic == ZYDIS_MNEMONIC_MOV && instruction.info.raw.imm[0].size >= 32) {
      outline_.constants.insert(instruction.info.raw.imm[0].value.u);
    }

    const Flow flow = instruction.flow();
    const Address target = instruction.target().value_or(0);
    in_run_ = flow == Flow::next;
    if (flow == Flow::call) return add_call(instruction, target);
    if (flow == Flow::jump || flow == Flow::branch) {
      if (code_.holds(target)) {
        targets_.push_back(target);
      } else {
        outline_.exits.push_back({instruction.address, target});
      }
      if (target == 0 && relative_operand(instruction) == 0) {
        jumps_.push_back({instruction.address, run.address, tables_.table(), follows_pop});
      }
    }
    return flow == Flow::next || flow == Flow::branch;
  }

  // What follows a call that never returns is unrelated code, and could close a false loop.
  bool add_call(const Instruction& call, Address target) {
    outline_.calls[call.end() - 1] = target;
    targets_.push_back(file_.landing_pad(call.address));
    const Address slot = relative_operand(call);
    const bool returns =
        target != 0 ? outliner_.returns(target) : slot == 0 || !file_.is_dead_end(slot);
    if (returns && code_.holds(call.end())) add_way(Arrival::resume, 0, call.end());
    return returns;
  }

  bool follow_table(const Jump& jump) {
    const SwitchTables::Table& table = jump.table;
    Cursor entries(table.address != 0 ? file_.bytes_from(table.address) : Bytes{}, table.address);
    std::set<Address> cases;
    for (std::uint64_t i = 0; (table.size == 0 || i < table.size) && !entries.at_end(); ++i) {
      if (i > 0 && outline_.constants.contains(entries.address())) break;  // the next table
      const Address to = table.is_relative ? table.address + entries.encoded(DW_EH_PE_sdata4)
                                           : entries.encoded(DW_EH_PE_udata8);
      if (std::ranges::binary_search(starts_, to)) {
        cases.insert(to);
      } else if (table.size == 0) {
        break;
      }
    }
    for (const Address to : cases) {
      add_way(Arrival::branch, jump.address, to);
      orphans_.erase(to);
    }
    return !cases.empty();
  }

  // A computed goto may lead to any code that nothing else does. To keep the edges few, the first
  // such jump stands for all, and the others lead to it.
  void connect_the_rest() {
    if (unexplained_.empty() || orphans_.size() < 2) return;
    const Jump& first = unexplained_.front();
    for (const Address to : orphans_) add_way(Arrival::branch, first.address, to);
    for (const Jump& jump : std::span(unexplained_).subspan(1)) {
      add_way(Arrival::branch, jump.address, first.run);
    }
  }

  void add_way(Arrival arrival, Address from, Address to) {
    outline_.ways.push_back({.arrival = arrival, .from = from, .to = to});
  }

  CodeFile& file_;
  Outliner& outliner_;
  DullForms& dull_forms_;
  Region code_;
  Outline outline_;
  bool in_run_ = false;
  bool after_pop_ = false;
  SwitchTables tables_;
  std::vector<Address> starts_;   // of all instructions
  std::vector<Address> targets_;  // of direct jumps, and landing pads
  std::set<Address> orphans_;     // that no known edge leads to
  std::vector<Jump> jumps_;       // indirect ones
  std::vector<Jump> unexplained_;
};

bool can_return(CodeFile& file, const DullForms& dull_forms, Address function) {
  const bool is_stub = file.is_stub(function);
  const std::optional<UnwindEntry> entry = is_stub ? std::nullopt : file.unwind_entry(function);
  if (!is_stub && (!entry || entry->start != function)) return true;
  const Region code{code_of(file, {function, is_stub ? function + 16 : entry->end}), function};
  constexpr std::uint8_t ret = 0xc3;
  if (!is_stub && !code.bytes.empty() && code.bytes.back() == ret) return true;
  Flow flow = Flow::next;
  for (Address address = function; code.holds(address);) {
    if (const auto dull = dull_forms.find(code.from(address))) {
      flow = Flow::next;
      address += dull->length;
      continue;
    }
    const std::optional<Instruction> instruction = x86::decode(code.from(address), address);
    if (!instruction) return true;
    flow = instruction->flow();
    if (is_stub && flow == Flow::jump) return !file.is_dead_end(relative_operand(*instruction));
    const bool jumps = flow == Flow::jump || flow == Flow::branch;
    if (flow == Flow::ret || (jumps && !code.holds(instruction->target().value_or(0)))) return true;
    address = instruction->end();
  }
  return flow == Flow::next;  // assembly can run on into the next function
}

}  // namespace

Outline Outliner::outline(const CodeFile::Extent& extent) {
  if (extent.start == extent.end) return {};
  if (!extent.is_function && extent.end - extent.start > max_gap_bytes) return {};
  return Sweep(file_, *this, dull_forms_, extent).run();
}

bool Outliner::returns(Address function) {
  const auto [known, is_new] = returns_.try_emplace(function);
  if (is_new) known->second = can_return(file_, dull_forms_, function);
  return known->second;
}

}  // namespace eaves::survey
