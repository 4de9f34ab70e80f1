// Reads and writes the program's memory, which may be unmapped or protected at any moment. The copy
// is a single instruction. If it faults, the signal handler recognises its address and resumes the
// thread at code that returns false.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "engine/core/kernel.hpp"

extern "C" {
bool eaves_safe_copy(void* to, const void* from, std::size_t bytes);
void eaves_safe_copy_instruction();  // the instruction that may fault
void eaves_safe_copy_failure();      // where the handler resumes after a fault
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

// Returns the word at `from`, or 0. This is one instruction, which a table lists for the handler.
inline std::uint64_t safe_load(Address from) {
  std::uint64_t value = 0;
  asm volatile(R"(
1:      mov (%1), %0
2:      .pushsection eaves_safe_loads, "a?"
        .balign 4
        .long 1b - ., 2b - .
        .popsection
)"
               : "+r"(value)
               : "r"(from));
  return value;
}

// Returns where a thread goes on after `instruction` has faulted, or 0 if that is no safe access.
Address resumption_after_fault(Address instruction);

// Reads up to a NUL or to `size` bytes. Returns nothing if memory ends before that.
std::optional<std::string> safe_read_text(Address address, std::size_t size = SIZE_MAX);

}  // namespace eaves::engine
