// Which code ran and how control moved through it, over all threads and process images, without
// counts. Loops are found on this union, so that every process agrees on them: a forked child lies
// under a loop that only its parent ran.
//
// From here on, an address is one in the module's file.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "capture/implied.hpp"
#include "collect/catalog.hpp"

namespace eaves::collect {

// The executed blocks and edges of one routine.
struct Coverage {
  struct BasicBlock {
    Address address;
    std::uint32_t size;
    std::uint32_t offset;  // in `code`
    std::uint8_t stub_instructions;

    auto operator<=>(const BasicBlock&) const = default;
  };

  // An edge by which control came to `to`. Jumps from other modules are kept as calls.
  struct Edge {
    Address to;
    capture::Arrival arrival;
    Id<Coverage> source;  // of a branch or a jump, as is `from`
    Address from = 0;

    auto operator<=>(const Edge&) const = default;
  };

  profile::ModuleId module;
  Address entry = 0;
  bool has_unwind_entry = false;
  std::vector<BasicBlock> basic_blocks;  // those that were entered, in order
  std::vector<std::uint8_t> code;
  std::vector<Edge> edges;  // in order, each once

  Id<Coverage> head;                     // if this is a cold part: the rest of its function
  std::vector<Id<Coverage>> cold_parts;  // the inverse

  [[nodiscard]] std::span<const std::uint8_t> bytes_of(const BasicBlock& basic_block) const {
    return std::span(code).subspan(basic_block.offset, basic_block.size);
  }
};
using CoverageId = Id<Coverage>;

class CoverageTable {
 public:
  using ByRoutine = Table<CoverageId, capture::Routine>;

  explicit CoverageTable(Catalog& catalog) : catalog_(catalog) {}

  // Adds an image. `counts_of` stands in for the capture's own, so that the caller can keep them.
  ByRoutine add(const capture::Capture& capture, capture::ImpliedEdges& implied,
                const std::function<const capture::ThreadCounts&(std::uint32_t)>& counts_of);

  // Call this after the last image.
  void join_cold_parts();

  const Coverage& operator[](CoverageId id) const { return coverages_[id]; }
  // Returns the function that a cold part belongs to, and any other routine itself.
  [[nodiscard]] CoverageId whole_of(CoverageId id) const {
    return coverages_[id].head ? coverages_[id].head : id;
  }
  [[nodiscard]] std::size_t size() const { return coverages_.size(); }

 private:
  ByRoutine identify(const capture::Capture& capture);
  // Adds what one routine has run: `taken` has the edges into its blocks.
  void learn(const capture::Capture& capture, const capture::ImpliedEdges& implied,
             const ByRoutine& ids, capture::RoutineId id, std::span<const capture::Transfer> taken);
  bool is_cold_part(CoverageId part, CoverageId head);

  Catalog& catalog_;
  Table<Coverage> coverages_;
  std::map<std::pair<profile::ModuleId, Address>, CoverageId> by_entry_;
  std::vector<const capture::BasicBlock*> entered_;  // for learn(), as is the next
  std::vector<Coverage::Edge> edges_;
};

inline Address bias_of(const capture::Capture& capture, const capture::Routine& routine) {
  return routine.module ? capture.modules[routine.module].bias : 0;
}

}  // namespace eaves::collect
