// Finds the loaded object that holds an address, from within a signal handler.
//
// dl_iterate_phdr takes a lock that the interrupted thread may hold, and glibc has the lock-free
// _dl_find_object only from 2.35 on. So this reads the list that the loader keeps for debuggers.
// Another thread may be changing that list, so each address is probed before it is read.
#pragma once

#include <link.h>

#include <array>
#include <optional>

#include "base/id.hpp"

namespace eaves::sampler {

bool is_readable(Address address);

struct LoadedObject {
  const link_map* map = nullptr;
  Address start = 0;
  Address end = 0;
  Address unwind_table = 0;  // its .eh_frame_hdr, if it has one

  [[nodiscard]] bool holds(Address address) const { return address >= start && address < end; }
};

// One for each thread.
class LoadedObjects {
 public:
  // Whether the C library is one that keeps such a list.
  static bool are_listed();

  // Call this before each walk of a stack, as objects may have been unloaded since the last.
  void distrust() { trusted_.fill(false); }

  std::optional<LoadedObject> find(Address address);

 private:
  static constexpr std::size_t remembered = 16;

  std::array<LoadedObject, remembered> recent_;
  std::array<bool, remembered> trusted_;
  std::size_t oldest_ = 0;
};

}  // namespace eaves::sampler
