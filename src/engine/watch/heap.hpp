// The blocks that the program has got from malloc and its kin, operator new and mmap. Needs the
// engine's lock.
//
// `free` is not hooked, which halves the cost. A block is forgotten when another takes its place.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "capture/watched.hpp"
#include "engine/core/thread.hpp"
#include "engine/hooks/hook.hpp"

namespace eaves::engine {

// Finds nothing until a Heap has been made.
const Hook* find_heap_hook(std::string_view name);

// A thread's call of an allocator that has not returned yet.
struct Request {
  const Context* context = nullptr;
  Address slot = 0;  // of its return address
  Address return_address = 0;
  std::uint64_t bytes = 0;
  Address answer_at = 0;  // where the block's address will be put, unless it is returned

  [[nodiscard]] bool is_answered(const Thread& thread) const {
    return thread.target == return_address && thread.regs[rsp] == slot + sizeof(Address);
  }
};

class Heap {
 public:
  Heap();

  void answer(const Thread& thread, const Request& request);
  void forget(Range range);
  [[nodiscard]] std::optional<capture::Sighting> sight(Address address) const;

 private:
  struct Block {
    Address end;
    capture::ContextId context;
  };

  std::map<Address, Block> blocks_;  // disjoint
};

}  // namespace eaves::engine
