// Cuts the program's code into routines and runs, and records them. Needs the engine's lock.
#pragma once

#include <array>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/code/mappings.hpp"
#include "engine/code/module.hpp"
#include "engine/code/routine.hpp"
#include "engine/code/step.hpp"
#include "engine/core/pool.hpp"
#include "engine/record/journal.hpp"
#include "flow/static_loops.hpp"

namespace eaves::engine {

using Nest = flow::StaticLoops;

class Routines {
 public:
  Routines(const Mappings& mappings, Journal& journal, const Clients& clients)
      : mappings_(mappings), journal_(journal), clients_(clients) {}

  Module* add_module(const ElfImage& image, const capture::Module& file);

  // The routine that a call to `address` enters, or null if the memory is not executable.
  Routine* at(Address address);
  [[nodiscard]] bool is_code(Address address) const;
  // A live basic block that starts at `address`, if it has been asked for lately.
  [[nodiscard]] BasicBlock* recent_block(Address address) const {
    BasicBlock* basic_block = recent_[recent_index(address)];
    return basic_block != nullptr && basic_block->range.begin == address &&
                   !basic_block->routine->retired
               ? basic_block
               : nullptr;
  }
  // As Routine::basic_block_at(), and the basic block becomes a recent one.
  BasicBlock* basic_block_at(Routine& routine, Address address);
  // Whether a jump from `routine` to `target` stays inside it.
  [[nodiscard]] bool stays_in(const Routine& routine, Address target) const;

  // The instructions of the basic block that starts at `start`, until the next call of this
  // function. There are none if the first cannot run. Skimming may leave out simple ones, but never
  // the last.
  enum class Reading : std::uint8_t { whole, skimmed };
  Steps read_basic_block(const Routine& routine, Address start, Reading reading = Reading::whole);
  // Null if `steps` contradict runs that the routine has already: it must then be retired.
  BasicBlock* add_basic_block(Routine& routine, Steps steps);
  // Whether the edge's count follows from others (capture/format.hpp). It does from now on, if it
  // can. Its instruction must have no way out of the routine.
  bool imply(Routine& routine, Routine::Edge edge);
  // Where executable memory ends, seen from `address`, as far as one instruction goes.
  [[nodiscard]] Address code_limit(Address address) const;

  // Whether all of it is executable, and cannot change unseen.
  [[nodiscard]] bool is_fixed_code(Range range) const;
  x86::Skimmer& skimmer() { return skimmer_; }

  // A routine without bounds has no loops.
  const Nest& nest_of(const Routine& routine);

  // The routines with code in `range`, for retiring: some more than once, some retired already.
  std::vector<Routine*> take_overlapping(Range range);
  void forget(const Routine& routine);

  template <typename Visit>
  void for_each(Visit visit) {
    for (std::uint32_t i = 0; i < routines_.size(); ++i) visit(routines_[i]);
  }

 private:
  [[nodiscard]] bool is_changeable(Range range) const;
  void note_pages(Routine& routine, Range range);
  static std::size_t recent_index(Address address) {
    return (address ^ address >> 16) % recent_blocks;
  }

  static constexpr std::size_t recent_blocks = 1 << 16;

  const Mappings& mappings_;
  Journal& journal_;
  const Clients& clients_;
  Pool<Module> modules_;
  Pool<Routine> routines_;
  Pool<BasicBlock> basic_blocks_;
  std::unordered_map<Address, Routine*> live_;        // by entry
  std::map<Address, std::vector<Routine*>> on_page_;  // retired ones too
  std::unordered_map<const Routine*, Nest> nests_;
  std::array<BasicBlock*, recent_blocks> recent_{};
  SimpleForms simple_forms_;
  x86::Skimmer skimmer_;
  std::vector<Step> steps_;
  std::vector<std::uint8_t> bytes_;
};

}  // namespace eaves::engine
