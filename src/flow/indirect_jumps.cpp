#include "flow/indirect_jumps.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "x86/instruction.hpp"

namespace eaves::flow {
namespace {

using x86::Flow;
using x86::Instruction;

// Decoding is slow, so it is left to the few functions that need more than their sweep.
template <typename Visit>
void for_each_instruction(const Sweep& sweep, Visit visit) {
  Instruction next;
  for (const Segment& segment : sweep.segments) {
    for (Address at = segment.begin; at < segment.end && x86::decode(sweep.code.from(at), at, next);
         at = next.end())
      visit(segment, next);
  }
}

// Follows the instructions before an indirect jump, for the table that a `switch` would use.
class TableFinder {
 public:
  struct Table {
    Address address = 0;
    bool is_relative = false;
    std::uint64_t size = 0;  // 0 if unknown
  };

  void pass(const Instruction& instruction) {
    const ZydisDecodedInstruction& info = instruction.info;
    const auto& raw = info.raw;
    if (info.mnemonic == ZYDIS_MNEMONIC_LEA && instruction.rip_relative_address() != 0) {
      loaded_[raw.rex.R * 8 + raw.modrm.reg] = instruction.rip_relative_address();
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

// The targets in a table. One of unknown size ends at the first entry that is not the address of
// an instruction, and any table ends where the code refers to another.
std::set<Address> cases_in(const TableFinder::Table& table, Bytes data,
                           const std::vector<Address>& instructions,
                           const std::set<Address>& constants) {
  Cursor entries(data, table.address);
  std::set<Address> cases;
  for (std::uint64_t i = 0; (table.size == 0 || i < table.size) && !entries.at_end(); ++i) {
    if (i > 0 && constants.contains(entries.address())) break;
    const Address to = table.is_relative ? table.address + entries.encoded(DW_EH_PE_sdata4)
                                         : entries.encoded(DW_EH_PE_udata8);
    if (std::ranges::binary_search(instructions, to)) {
      cases.insert(to);
    } else if (table.size == 0) {
      break;
    }
  }
  return cases;
}

}  // namespace

std::set<Address> address_constants(const Sweep& sweep) {
  std::set<Address> constants;
  for_each_instruction(sweep, [&](const Segment&, const Instruction& next) {
    if (next.info.mnemonic == ZYDIS_MNEMONIC_LEA) constants.insert(next.rip_relative_address());
    if (next.info.mnemonic == ZYDIS_MNEMONIC_MOV && next.info.raw.imm[0].size >= 32)
      constants.insert(next.info.raw.imm[0].value.u);
  });
  return constants;
}

std::vector<Jump> resolve_indirect_jumps(const Sweep& sweep,
                                         const std::function<Bytes(Address)>& data_at,
                                         const std::vector<Address>& landing_pads) {
  // A jump through a RIP-relative pointer is a tail call, and so is one that follows a pop.
  const auto may_stay = [&](const Jump& jump) {
    return jump.to == 0 && x86::rip_relative_address(sweep.code, jump.from) == 0;
  };
  if (std::ranges::none_of(sweep.jumps, may_stay)) return {};
  struct Site {
    const Segment* segment;
    TableFinder::Table table;
    bool follows_pop;
  };
  std::vector<Site> sites;
  std::vector<Address> instructions;
  TableFinder finder;
  bool after_pop = false;
  for_each_instruction(sweep, [&](const Segment& segment, const Instruction& next) {
    instructions.push_back(next.address);
    finder.pass(next);
    if (next.flow() == Flow::jump && !next.target() && next.rip_relative_address() == 0)
      sites.push_back({&segment, finder.table(), after_pop});
    after_pop = next.info.mnemonic == ZYDIS_MNEMONIC_POP;
  });

  const std::set<Address> constants = address_constants(sweep);
  std::vector<Jump> edges;
  std::vector<const Segment*> computed;
  for (const auto& [segment, table, follows_pop] : sites) {
    const std::set<Address> cases = cases_in(
        table, table.address != 0 ? data_at(table.address) : Bytes{}, instructions, constants);
    for (const Address to : cases) edges.push_back({segment->last, segment->end, to});
    if (cases.empty() && !follows_pop) computed.push_back(segment);
  }

  // A computed goto may lead to any code that nothing else does. To keep the edges few, the first
  // such jump stands for all, and the others lead to it.
  std::set<Address> unreached;
  for (const Segment& segment : sweep.segments)
    if (!segment.is_fallen_into) unreached.insert(segment.begin);
  for (const Jump& jump : sweep.jumps) unreached.erase(jump.to);
  for (const Jump& edge : edges) unreached.erase(edge.to);
  for (const Address pad : landing_pads) unreached.erase(pad);
  if (computed.empty() || unreached.size() < 2) return edges;
  const Segment& first = *computed.front();
  for (const Address to : unreached) edges.push_back({first.last, first.end, to});
  for (const Segment* other : std::span(computed).subspan(1))
    edges.push_back({other->last, other->end, first.begin});
  return edges;
}

}  // namespace eaves::flow
