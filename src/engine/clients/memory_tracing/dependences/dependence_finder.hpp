// Finds the conflicts between one thread's accesses, for every loop that the thread is in.
//
// Each access is compared with the latest ones to the same bytes (shadow_memory.hpp). Their time
// tells which loop's iterations lie between the two. What is found goes to a capture::ConflictCell
// for each pair of instructions. What it means is decided after the run, in src/dependence.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>

#include "engine/clients/memory_tracing/dependences/open_loop.hpp"
#include "engine/clients/memory_tracing/dependences/shadow_memory.hpp"

namespace eaves::engine {

// Where an access happened, for naming its variable.
struct AccessPosition {
  const TracedBlock* traced_block;
  const Point* point;
  Address stack_pointer;
};

class DependenceFinder {
 public:
  // Returns the cell of a conflict, or null if there are no more. A new cell gets its variable.
  using CellOf = std::function<capture::ConflictCell*(const capture::Conflict&,
                                                      const AccessPosition&, Address)>;

  // `room` is the address space for all its memory, and `cells` is where the thread's cells start.
  DependenceFinder(Range room, Address cells, CellOf cell_of);
  ~DependenceFinder();
  DependenceFinder(const DependenceFinder&) = delete;
  DependenceFinder& operator=(const DependenceFinder&) = delete;

  // Forgets all accesses and loops, since there is a gap in the trace.
  void restart();
  void follow(const std::uint64_t* words, const std::uint64_t* end);
  // Notes that the loops which are under way run code that is missing from the trace.
  void interrupt_loops();
  // Makes a newly allocated block a new variable.
  void forget(Range block);
  // These keep the loops that are under way in step with a RepeatSkipper.
  void begin_period();
  void repeat_period(std::int64_t times);

  // Whether a loop is under way that has been seen to iterate, but never often enough in a row.
  [[nodiscard]] bool wants_more() const;

 private:
  // The loops of a deeper nest are taken as a part of the deepest one that fits.
  static constexpr std::size_t deepest_nest = 48;
  struct Known {
    std::uint64_t key;
    const TracedLoop* loop;
    capture::ConflictCell* cell;
  };
  // This lies in the room, so that only the parts which are used take memory.
  struct Tables {
    std::array<std::uint64_t, 4096> exhausted;  // the kinds of conflict that add nothing any more
    std::array<Known, 4096> known;
    std::array<OpenLoop, deepest_nest> loops;
  };

  [[nodiscard]] capture::LoopWatch& watch_of(const OpenLoop& open) const;
  [[nodiscard]] std::span<OpenLoop> open_loops() const;  // the outermost first
  void change_loops(const TracedBlock& traced_block, Address stack_pointer);
  void update_watch(OpenLoop& open);
  void close_loop(bool has_ended);
  void account_for_losses();

  void see_any(const Point& point, const std::uint64_t* words);
  void see_part(const Point& point, Address address, Address bytes, Address offset);
  template <bool writes>
  void see(const Point& point, Address address, Address bytes, Address offset);
  void read(ShadowCell& cell, Stamp now, Address address);
  void write(ShadowCell& cell, Stamp now, Address address);
  [[nodiscard]] const OpenLoop& loop_holding(Stamp earlier) const;
  bool meet(dependence::Type type, Stamp earlier, Stamp now, Address address);
  bool note(dependence::Type type, Stamp earlier, Stamp now, Address address);
  capture::ConflictCell* cell_of(const capture::Conflict& conflict, const TracedLoop& loop,
                                 Address address);

  const Address cells_;
  const CellOf cell_of_;
  const Range table_room_;
  ShadowMemory shadow_;
  Tables* tables_ = nullptr;  // null if there is no memory

  OpenLoop* innermost_ = nullptr;  // null outside all loops
  const TracedLoop* current_ = nullptr;
  std::uint64_t time_ = 1;
  std::uint64_t oldest_ = 0;  // the least Stamp::bits within the outermost loop's entry
  std::int64_t instructions_ = 0;
  Address last_stack_pointer_ = 0;  // 0 after a gap
  AccessPosition position_{};
};

}  // namespace eaves::engine
