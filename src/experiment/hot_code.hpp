// Divides a profile's stored code into nests, and finds a typical path through each.
//
// A nest is what one experiment times: a loop, or a function's code outside loops, together with
// the short loops and calls inside it. The processor overlaps those with the code around them, so
// they cannot be timed alone.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "profile/profile.hpp"

namespace eaves::experiment {

struct Nest {
  std::vector<profile::BlockId> blocks;
  profile::BlockId start;  // the busiest block of the outermost loop or function
  std::int64_t instructions = 0;
  std::int64_t cpu_ns = 0;
};

// One executed instruction of a path.
struct Visit {
  const profile::Disassembly* instruction;
  bool jumps = false;             // control goes on elsewhere than at the next instruction
  bool starts_iteration = false;  // of any loop, or of a function that is called again
  bool follows_gap = false;       // code outside the nest ran before it
};
// The last visit leads back to the first.
using Path = std::vector<Visit>;

class HotCode {
 public:
  explicit HotCode(const profile::Profile& profile);

  // The nests that took time, the longest first.
  [[nodiscard]] std::vector<Nest> nests() const;
  // Takes each edge about as often as the program did. The path is empty if none is short enough.
  [[nodiscard]] Path path_through(const Nest& nest) const;
  [[nodiscard]] const std::vector<const profile::Disassembly*>& code_of(profile::BlockId id) const {
    return blocks_[id].code;
  }

 private:
  class Chooser;
  class Walk;

  // A loop without its inner loops, or a function without its loops.
  struct Region {
    std::vector<profile::BlockId> blocks;
    Id<Region> parent;  // the loop or function around it, or its one caller
    bool is_short = false;
  };
  using RegionId = Id<Region>;

  struct Block {
    std::vector<const profile::Disassembly*> code;
    std::vector<profile::Edge> exits;
    RegionId region;
    profile::BlockId callee;
    bool is_header = false;
  };

  void find_regions();
  void link_calls();
  void find_short_regions();
  [[nodiscard]] bool lies_in(RegionId inner, RegionId outer) const;

  const profile::Profile& profile_;
  Table<Block, profile::Block> blocks_;
  Table<Region> regions_;
};

}  // namespace eaves::experiment
