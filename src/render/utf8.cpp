#include "render/utf8.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace eaves::render {
namespace {

constexpr std::string_view ellipsis = "…";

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

// `name` with "…" for all that lies within more than `kept` pairs of these brackets.
std::string collapse(std::string_view name, char open, char close, int kept) {
  std::string result;
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const std::string_view before = name.substr(0, i);
    const bool is_operator = before.ends_with("operator") || before.ends_with("operator<") ||
                             before.ends_with("operator-") || before.ends_with("operator>");
    const bool opens = name[i] == open && !is_operator && !name.substr(i + 1).starts_with(close);
    if (name[i] == close && !is_operator && depth > 0 && name[i - 1] != open) --depth;
    if (depth <= kept) result += name[i];
    if (opens && depth++ == kept) result += ellipsis;
  }
  return depth == 0 ? result : std::string(name);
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

std::string shorten_name(std::string_view name, std::size_t width, bool is_loop) {
  std::string shorter(name);
  const auto fits = [&] { return width_of(shorter) <= width; };
  for (int kept = 2; kept >= 0 && !fits(); --kept) shorter = collapse(name, '<', '>', kept);
  if (!fits()) shorter = collapse(shorter, '(', ')', 0);
  if (fits()) return shorter;

  // The end of a loop's name tells it from its neighbours, and so does that of a scoped name.
  constexpr std::string_view loop = "loop at ";
  if (is_loop && width > 2 * loop.size()) {
    return std::string(loop) + cut_start(shorter.substr(loop.size()), width - loop.size());
  }
  if (shorter.find("::") == std::string::npos) {
    const std::string end = cut_start(shorter, std::min(width, width / 2 + 1));
    return std::string(head(shorter, width - width_of(end))) + end;
  }
  while (!fits()) {
    const std::size_t scope =
        shorter.find("::", shorter.starts_with(ellipsis) ? ellipsis.size() + 2 : 0);
    if (scope == std::string::npos) break;
    shorter.replace(0, scope, ellipsis);
  }
  return cut_end(shorter, width);
}

}  // namespace eaves::render
