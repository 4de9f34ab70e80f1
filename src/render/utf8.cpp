#include "render/utf8.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace eaves::render {
namespace {

std::size_t width_of(char32_t c) {
  if (c < 0x80) return 1;
  // The user's locale may not be a UTF-8 one, and is not ours to change.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  const int width = wcwidth(static_cast<wchar_t>(c));
  uselocale(before);
  return width < 0 ? 1 : width;
}

bool steers_terminal(char32_t c) {
  const bool reorders_text = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  return c < ' ' || (c >= 0x7f && c < 0xa0) || reorders_text;
}

// The longest start of `text` that fits.
std::string_view head(std::string_view text, std::size_t width) {
  std::size_t size = 0;
  for (std::string_view rest = text; !rest.empty(); size = text.size() - rest.size()) {
    const std::size_t next = width_of(take_character(rest).value);
    if (next > width) break;
    width -= next;
  }
  return text.substr(0, size);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [value, bytes] = take_character(text);
    if (value == '\t') {
      result += ' ';
    } else if (steers_terminal(value)) {
      const auto code = static_cast<std::uint32_t>(value);
      result += code <= 0xff ? fmt::format("\\x{:02x}", code) : fmt::format("\\u{:04x}", code);
    } else {
      result += bytes;
    }
  }
  return result;
}

std::size_t width_of(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += width_of(take_character(text).value);
  return width;
}

std::string cut_end(std::string_view text, std::size_t width) {
  if (width_of(text) <= width) return std::string(text);
  return width == 0 ? "" : std::string(head(text, width - 1)).append(ellipsis);
}

std::string cut_start(std::string_view text, std::size_t width) {
  std::size_t left = width_of(text);
  if (left <= width) return std::string(text);
  while (left >= width && !text.empty()) left -= width_of(take_character(text).value);
  return width == 0 ? "" : std::string(ellipsis).append(text);
}

std::string cut_middle(std::string_view text, std::size_t width) {
  if (width_of(text) <= width) return std::string(text);
  const std::string end = cut_start(text, std::min(width, width * 2 / 5 + 1));
  return std::string(head(text, width - width_of(end))) + end;
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    std::string_view line = head(text, std::max<std::size_t>(width, 2));
    if (line.size() < text.size() && text[line.size()] != ' ') {
      const std::size_t space = line.rfind(' ');
      if (space != 0) line = line.substr(0, space);
    }
    lines.emplace_back(line);
    text.remove_prefix(std::min(text.find_first_not_of(' ', line.size()), text.size()));
  }
  return lines;
}

}  // namespace eaves::render
