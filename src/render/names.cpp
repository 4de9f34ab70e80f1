#include "render/names.hpp"

#include <algorithm>
#include <cctype>

#include "render/utf8.hpp"

namespace eaves::render {
namespace {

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

// Cuts the name in each place to `limit`. Files differ in their ends, and modules in their starts.
std::string with_short_places(std::string_view text, std::size_t limit) {
  std::string result;
  std::size_t start = 0;  // of the current word
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    const bool is_line =
        rest.size() > 1 && rest[0] == ':' && std::isdigit(static_cast<unsigned char>(rest[1])) != 0;
    const std::string_view word = text.substr(start, i - start);
    if (is_line || rest.starts_with("+0x")) {
      result += (is_line ? cut_start : cut_end)(word, limit);
      start = i;
    } else if (rest[0] == ' ' || rest[0] == '[' || rest[0] == '(') {
      result.append(word) += rest[0];
      start = i + 1;
    }
  }
  return result.append(text.substr(start));
}

}  // namespace

std::string shorten_places(std::string_view text, std::size_t width, std::size_t least_width) {
  std::string shorter(text);
  if (width_of(text) <= width || with_short_places(text, 1) == text) return shorter;
  for (std::size_t limit = std::max(width, least_width);
       limit >= least_width && width_of(shorter) > width; --limit) {
    shorter = with_short_places(text, limit);
  }
  return shorter;
}

std::string shorten_name(std::string_view name, std::size_t width, bool is_loop) {
  std::string shorter(name);
  const auto fits = [&] { return width_of(shorter) <= width; };
  if (!is_loop) {
    for (int kept = 2; kept >= 0 && !fits(); --kept) shorter = collapse(name, '<', '>', kept);
    if (!fits()) shorter = collapse(shorter, '(', ')', 0);
  }
  shorter = shorten_places(shorter, width);
  if (is_loop || name.starts_with('[')) return cut_start(shorter, width);
  while (!fits()) {
    const std::size_t scope =
        shorter.find("::", shorter.starts_with(ellipsis) ? ellipsis.size() + 2 : 0);
    if (scope == std::string::npos) break;
    shorter.replace(0, scope, ellipsis);
  }
  const std::string no_scope = std::string(ellipsis) + "::";
  if (!fits() && shorter.starts_with(no_scope)) shorter.erase(0, no_scope.size());
  return cut_middle(shorter, width);
}

}  // namespace eaves::render
