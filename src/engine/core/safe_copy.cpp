#include "engine/core/safe_copy.hpp"

#include <algorithm>
#include <array>
#include <cstring>

asm(R"(
        .pushsection .text
        .globl eaves_safe_copy, eaves_safe_copy_instruction, eaves_safe_copy_failure
        .hidden eaves_safe_copy, eaves_safe_copy_instruction, eaves_safe_copy_failure
eaves_safe_copy:
        mov %rdx, %rcx
eaves_safe_copy_instruction:
        rep movsb
        mov $1, %eax
        ret
eaves_safe_copy_failure:
        xor %eax, %eax
        ret
        .popsection
)");

namespace eaves::engine {

// Each address is given by its distance from its own field.
struct SafeLoadPlace {
  std::int32_t instruction;
  std::int32_t next;
};

// The linker defines these for the section that safe_load() fills.
extern const SafeLoadPlace first_safe_load asm("__start_eaves_safe_loads");
extern const SafeLoadPlace end_of_safe_loads asm("__stop_eaves_safe_loads");

Address resumption_after_fault(Address instruction) {
  if (instruction == word(&eaves_safe_copy_instruction)) return word(&eaves_safe_copy_failure);
  for (Address at = word(&first_safe_load); at < word(&end_of_safe_loads);
       at += sizeof(SafeLoadPlace)) {
    const SafeLoadPlace& place = *pointer_to<SafeLoadPlace>(at);
    if (word(&place.instruction) + place.instruction == instruction)
      return word(&place.next) + place.next;
  }
  return 0;
}

// The text is read in aligned pieces, so no read touches a page that the text does not reach.
std::optional<std::string> safe_read_text(Address address, std::size_t size) {
  std::string text;
  for (std::array<char, 64> piece; text.size() < size;) {
    const Address at = address + text.size();
    const std::size_t bytes = std::min(piece.size() - at % piece.size(), size - text.size());
    if (!safe_copy(piece.data(), pointer_to(at), bytes)) return std::nullopt;
    const std::size_t length = strnlen(piece.data(), bytes);
    text.append(piece.data(), length);
    if (length < bytes) break;
  }
  return text;
}

}  // namespace eaves::engine
