// Decodes text that may hold any bytes.
#pragma once

#include <string_view>

namespace eaves {

inline constexpr std::string_view replacement_character = "\uFFFD";

struct Character {
  char32_t value;
  std::string_view bytes;  // the replacement character, for a byte that starts no valid one
};

// Removes the first character of `text`, which is not empty.
Character take_character(std::string_view& text);

}  // namespace eaves
