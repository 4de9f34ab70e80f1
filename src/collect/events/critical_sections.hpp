// Tells from a thread's place which of OpenMP's locks it must be holding.
//
// A critical section is the code that can be reached only through a call that takes a lock, up to
// the next call that releases one, with all that this code calls. Either call may be made through
// functions of the program. Code that is run both with and without a lock lies in no section.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "capture/capture.hpp"

namespace eaves::collect {

class CriticalSections {
 public:
  explicit CriticalSections(const capture::Capture& capture);

  // Returns the locks by the addresses that capture::LockCall has for them.
  [[nodiscard]] std::set<Address> locks_held(capture::ContextId context, Address instruction) const;

 private:
  struct Section {
    Address lock;
    std::set<Address> blocks;  // each by its last instruction, which overlapping blocks share
  };

  const capture::Capture& capture_;
  std::multimap<capture::ContextId, Section> sections_;
};

}  // namespace eaves::collect
