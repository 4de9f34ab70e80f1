// Describes where text goes: how wide it may be, and whether it may have colour.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace eaves::render {

enum class Style : std::uint8_t {
  plain,
  strong,
  faint,
  accent,
  warning,
  good,
  bad,
  memory,
  compute
};

struct Terminal {
  std::size_t width = 100;
  bool colour = false;

  // From the terminal behind `fd`, if there is one, and from COLUMNS, NO_COLOR and TERM.
  static Terminal of(int fd);

  [[nodiscard]] std::string paint(Style style, std::string_view text) const;
};

}  // namespace eaves::render
