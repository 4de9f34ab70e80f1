// Lets hot code in writable memory, as a JIT compiler keeps it, be optimised.
//
// Baseline code compares its bytes with the program's each time it runs. Optimised code does not,
// so it is valid only while its pages are write-protected. The first write to such a page halts all
// threads, sends the page's contexts back to baseline code, and makes the page writable again. A
// context has to be twice as hot before each further optimisation, so code on pages that are
// written often ends up staying in the baseline tier.
//
// When the kernel writes to a protected page, the system call fails and no signal is raised. So a
// page is released before any call whose arguments point into it, and a call that fails with EFAULT
// is made again.
#pragma once

#include <atomic>
#include <map>
#include <vector>

#include "engine/code/mappings.hpp"
#include "engine/core/address_map.hpp"
#include "engine/core/lock.hpp"
#include "engine/thread/thread.hpp"
#include "engine/thread/threads.hpp"

namespace eaves::engine {

class WriteProtection {
 public:
  WriteProtection(Lock& lock, Threads& threads, Arena& arena, const Mappings& mappings)
      : lock_(lock), threads_(threads), arena_(arena), mappings_(mappings) {}

  // The next two functions need the engine's lock.
  // Returns whether the page can no longer change without `context` going back to baseline code.
  [[nodiscard]] bool protect_page(Context& context, Address address);
  // Releases the pages in `range`. Call it before the program changes their mappings.
  void forget(Range range);

  // Tells the signal handler whether a write to `address` faulted because the engine protected the
  // page. If so, the thread must call release_written() before it runs more of the program.
  [[nodiscard]] bool note_write(Address address);
  // Makes the page writable at once, for a write by the engine, which cannot wait for a release.
  void allow_write(Address address);

  // These take the lock, and may halt the other threads.
  void release_written(Thread& thread);
  void release_arguments(Thread& thread, const SystemCall& call);
  // Returns whether any page was protected.
  bool release_all(Thread& thread);

 private:
  struct Page {
    enum class State : std::uint8_t { forgotten, writable, read_only, written };

    std::atomic<State> state = State::forgotten;
    // For a forgotten page, how many more faults may still date from when it was protected.
    std::atomic<int> late_faults = 0;
    int protection = 0;  // as the program has set it
    std::vector<Context*> contexts;

    [[nodiscard]] bool is_protected() const { return state >= State::read_only; }
  };

  [[nodiscard]] Page* page_at(Address address) const;
  void release_page(Address address, Page& page);
  bool release(Thread& thread, Range range, Page::State least);

  Lock& lock_;
  Threads& threads_;
  Arena& arena_;
  const Mappings& mappings_;
  std::map<Address, Page> pages_;
  AddressMap<Page, 12> by_address_;  // the same pages, for the signal handler
  std::atomic<std::uint32_t> protected_pages_ = 0;
  std::atomic<bool> has_written_ = false;
};

}  // namespace eaves::engine
