#include "engine/clients/memory_tracing/thread_storage.hpp"

#include <algorithm>
#include <array>

#include "engine/core/safe_copy.hpp"

namespace eaves::engine {

// In glibc, the second word at the thread pointer leads to the dynamic thread vector. Each entry
// has two words, of which the first is the block of the module with that number. Modules count from
// 1, and entry -1 holds the length.
capture::ThreadStorage thread_storage_below(const Thread& thread, Address address) {
  using Entry = std::array<Address, 2>;
  // glibc's vector has at least so many spare entries. Other lengths are signs of another library.
  constexpr std::uint64_t least_length = 14;
  constexpr std::uint64_t most_length = 1 << 16;
  constexpr std::size_t most_modules = 128;

  Address vector = 0;
  std::uint64_t length = 0;
  if (thread.fs_base == 0 || !safe_read(vector, thread.fs_base + sizeof(Address)) ||
      !safe_read(length, vector - sizeof(Entry)) || length < least_length || length > most_length)
    return {};
  std::array<Entry, most_modules> entries;
  length = std::min(length, most_modules);
  if (!safe_copy(entries.data(), pointer_to(vector + sizeof(Entry)), length * sizeof(Entry)))
    return {};

  capture::ThreadStorage nearest{};
  for (std::uint64_t i = 0; i < length; ++i) {
    const Address block = entries[i].front();
    if (block <= address && block > nearest.block) nearest = {block, i + 1};
  }
  return nearest;
}

}  // namespace eaves::engine
