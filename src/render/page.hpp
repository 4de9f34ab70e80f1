// Where text goes: how wide it may be, and whether it may have colour.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace eaves::render {

enum class Ink : std::uint8_t { plain, strong, faint, accent, warning, good, bad, memory, compute };

struct Page {
  std::size_t width = 100;
  bool colour = false;

  // From the terminal behind `fd`, if there is one, and from COLUMNS, NO_COLOR and TERM.
  static Page of(int fd);

  [[nodiscard]] std::string paint(Ink ink, std::string_view text) const;
};

}  // namespace eaves::render
