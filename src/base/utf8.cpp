#include "base/utf8.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace eaves {

Character take_character(std::string_view& text) {
  static constexpr std::array<char32_t, 5> least_for_size{0, 0, 0x80, 0x800, 0x10000};
  const auto first = static_cast<unsigned char>(text.front());
  const auto size = static_cast<std::size_t>(std::countl_one(first));
  Character character{first, text.substr(0, std::max<std::size_t>(size, 1))};
  if (size != 0) {
    bool valid = size >= 2 && size <= 4 && size <= text.size();
    char32_t& value = character.value;
    value &= 0x7fU >> size;
    for (std::size_t i = 1; valid && i < size; ++i) {
      valid = (text[i] & 0xc0) == 0x80;
      value = value << 6 | (text[i] & 0x3f);
    }
    if (!valid || value < least_for_size[size] || value > 0x10ffff || (value >> 11) == 0x1b) {
      text.remove_prefix(1);
      return {0xfffd, replacement_character};
    }
  }
  text.remove_prefix(character.bytes.size());
  return character;
}

}  // namespace eaves
