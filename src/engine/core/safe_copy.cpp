#include "engine/core/safe_copy.hpp"

#include <algorithm>
#include <array>
#include <cstring>

asm(R"(
        .pushsection .text
        .globl eaves_safe_copy, eaves_safe_copy_instruction, eaves_safe_copy_failure
        .hidden eaves_safe_copy, eaves_safe_copy_instruction, eaves_safe_copy_failure
        .globl eaves_safe_load, eaves_safe_load_instruction
        .hidden eaves_safe_load, eaves_safe_load_instruction
eaves_safe_load:
eaves_safe_load_instruction:
        mov (%rdi), %rax
        ret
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
