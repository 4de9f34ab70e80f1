// Cuts basic blocks into traced blocks. It also hands out the cells in which threads keep their
// results, and records in the journal what each cell stands for. Needs the engine's lock.
#pragma once

#include <atomic>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "base/index.hpp"
#include "engine/clients/memory_tracing/traced_block.hpp"
#include "engine/code/routines.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine {

class TracedBlocks {
 public:
  // With `nests_regions`, the body of a parallel region lies in the loops around its opener. That
  // needs a trace without the runtime's own accesses, which would be dependences of those loops.
  TracedBlocks(Routines& routines, Journal& journal, bool nests_regions)
      : routines_(routines), journal_(journal), nests_regions_(nests_regions) {}

  // Returns no blocks if the cells have run out.
  std::vector<TracedBlock> cut(const Context& context, Steps steps);

  // The cell of the Point whose last address is the stack slot of the return address of `called`.
  // That context must have been entered by a call or a handover.
  Cell slot_of(const Context& called);

  // The cell of an instruction's access with this index in x86::accesses_of().
  Cell point_cell(const Context& context, Address instruction, std::uint32_t number);
  // Returns 0 if there are too many.
  Cell conflict_cell(const capture::Conflict& conflict, const Context& context);

  // These need no lock.
  [[nodiscard]] const TracedLoop& whole_thread() const { return whole_thread_; }
  [[nodiscard]] Address cell_bytes() const { return cell_bytes_; }

 private:
  using Kind = format::CellRecord::Kind;
  using PointKey = std::tuple<const Context*, Address, std::uint32_t>;
  struct PointHash {
    std::size_t operator()(const PointKey& key) const {
      return hash_of(word(std::get<0>(key)), std::get<1>(key), std::get<2>(key));
    }
  };

  const TracedLoop& loop_at(const Context& context, Address instruction);
  const TracedLoop& loop_of(const Context& context, flow::LoopId id);
  const TracedLoop& loop_around(const Context& context);
  void add_step(TracedBlock& traced_block, const Step& step, const x86::Operands& operands);
  void add_points(TracedBlock& traced_block, const Step& step, const x86::Operands& operands);
  Cell new_cell(Kind kind, const Context& context, Address address, std::uint32_t number);

  Routines& routines_;
  Journal& journal_;
  const bool nests_regions_;
  const TracedLoop whole_thread_{nullptr, 0, 0};
  std::atomic<Address> cell_bytes_ = sizeof(capture::LoopCell);
  bool has_run_out_ = false;
  std::unordered_map<const Context*, const TracedLoop*> loops_around_;
  std::map<std::pair<const Context*, flow::LoopId>, TracedLoop> loops_;
  std::unordered_map<PointKey, Cell, PointHash> points_;
  std::map<capture::Conflict, Cell> conflicts_;
};

}  // namespace eaves::engine
