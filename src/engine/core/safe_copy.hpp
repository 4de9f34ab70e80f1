// Reads and writes the program's memory, which may be unmapped or protected at any moment. A copy
// that faults returns false: the signal handler knows its one instruction, and resumes it there.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "engine/core/kernel.hpp"

extern "C" {
bool eaves_safe_copy(void* to, const void* from, std::size_t bytes);
void eaves_safe_copy_instruction();  // the one that may fault
void eaves_safe_copy_failure();      // where to resume after that
}

namespace eaves::engine {

inline bool safe_copy(void* to, const void* from, std::size_t bytes) {
  return eaves_safe_copy(to, from, bytes);
}
template <typename T>
[[nodiscard]] bool safe_read(T& value, Address from) {
  return safe_copy(&value, pointer_to(from), sizeof value);
}
template <typename T>
[[nodiscard]] bool safe_write(Address to, const T& value) {
  return safe_copy(pointer_to(to), &value, sizeof value);
}

// Reads up to a NUL or to `size` bytes. Returns nothing if memory ends before that.
std::optional<std::string> safe_read_text(Address address, std::size_t size = SIZE_MAX);

}  // namespace eaves::engine
