// Divides the program's code into routines and basic blocks, and records them in the journal.
// Callers hold the engine's lock.
#pragma once

#include <array>
#include <map>
#include <tuple>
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

class Routines {
 public:
  Routines(const Mappings& mappings, Journal& journal, const Clients& clients)
      : mappings_(mappings), journal_(journal), clients_(clients) {}

  Module* add_module(const ElfImage& image, const capture::Module& file);

  Module& module(capture::ModuleId id) { return modules_[id.index]; }

  // Gives bounds to a function of generated code, in place of any others in that range.
  void add_generated_function(Range code);
  void forget_generated_functions(Range code);

  // The routine that a call to `address` enters, or null if the memory is not executable.
  Routine* at(Address address);
  [[nodiscard]] bool is_code(Address address) const;
  // Looks in a cache of recently used basic blocks. Returns null on a miss, or for a retired block.
  [[nodiscard]] BasicBlock* recent_block(Address address) const {
    BasicBlock* basic_block = recent_[recent_index(address)];
    return basic_block != nullptr && basic_block->range.begin == address &&
                   !basic_block->routine->retired
               ? basic_block
               : nullptr;
  }
  // Does the same as Routine::basic_block_at(), and puts the block in that cache.
  BasicBlock* basic_block_at(Routine& routine, Address address);
  // Whether a jump from `routine` to `target` stays inside it.
  [[nodiscard]] bool stays_in(const Routine& routine, Address target) const;

  // Decodes the basic block that starts at `start`. The result is valid until the next call, and is
  // empty if the first instruction cannot run. Skimming may leave out simple instructions
  // (Step::is_simple), but never the last one.
  enum class Reading : std::uint8_t { whole, skimmed };
  Steps read_basic_block(const Routine& routine, Address start, Reading reading = Reading::whole);
  // Returns null if an overlapping block has been rewritten. The routine must then be retired.
  BasicBlock* add_basic_block(Routine& routine, Steps steps);
  // Tries to make the edge implied, so that its count is derived from others (capture/format.hpp),
  // and returns whether it is. The edge's instruction must not be able to leave the routine.
  bool imply(Routine& routine, Routine::Edge edge);
  // Returns the end of the executable memory at `address`. It looks across at most two mappings,
  // which is enough for one instruction.
  [[nodiscard]] Address code_limit(Address address) const;

  // Whether all of `range` is executable, and can change only by a system call.
  [[nodiscard]] bool is_fixed_code(Range range) const;
  x86::Skimmer& skimmer() { return skimmer_; }

  // Returns the routine's static loop nest, which is empty for a routine without bounds.
  const flow::StaticLoops& nest_of(const Routine& routine);

  // Removes the pages in `range` from the index, and returns their routines for the caller to
  // retire. The list may have duplicates, and routines that are retired already.
  std::vector<Routine*> take_overlapping(Range range);
  void forget(Routine& routine);
  [[nodiscard]] const Routine* live_at(Address entry) const {
    const auto found = live_.find(entry);
    return found != live_.end() ? found->second : nullptr;
  }
  // Returns a retired routine that fits the code at `address` now, unless a live one is there.
  Routine* find_revivable(Address address);
  // Makes that routine live again, without translations.
  void revive(Routine& routine);
  // Takes a new snapshot of a block that is about to be translated again from `steps`. Returns
  // false if those no longer fit it.
  bool renew(BasicBlock& basic_block, Steps steps);
  [[nodiscard]] std::uint32_t basic_block_count() const { return basic_blocks_.size(); }
  // Returns the module that this very file had when it was last mapped at the same address.
  [[nodiscard]] Module* earlier_module(const capture::Module& file) const;

  template <typename Visit>
  void for_each(Visit visit) {
    for (std::uint32_t i = 0; i < routines_.size(); ++i) visit(routines_[i]);
  }

 private:
  [[nodiscard]] bool is_changeable(Range range) const;
  [[nodiscard]] std::optional<Range> function_at(Module* module, Address address) const;
  bool fits(const BasicBlock& basic_block);
  void watch_block(BasicBlock& basic_block, const Step& last, Bytes bytes);
  Bytes bytes_of(Steps steps);  // valid until the next call
  void index_pages(Routine& routine, Range range);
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
  std::unordered_map<Address, Routine*> live_;  // by entry
  // Retired routines by their entry, and then by the fingerprint of the basic block there.
  std::unordered_map<Address, std::unordered_map<std::uint64_t, std::vector<Routine*>>> retired_;
  std::map<std::tuple<std::string, Address, std::uint64_t, std::int64_t>, Module*> modules_by_file_;
  std::map<Address, Address> generated_functions_;    // the start of each, by its end
  std::map<Address, std::vector<Routine*>> on_page_;  // retired ones too
  std::unordered_map<const Routine*, flow::StaticLoops> nests_;
  std::array<BasicBlock*, recent_blocks> recent_{};
  SimpleForms simple_forms_;
  x86::Skimmer skimmer_;
  std::vector<Step> steps_;
  std::vector<std::uint8_t> bytes_;
};

}  // namespace eaves::engine
