#include "binary/generated/jit_symbols.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.hpp"
#include "binary/symbol_name.hpp"

namespace eaves::binary {
namespace {

bool take_prefix(std::string& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.erase(0, prefix.size());
  return has_it;
}

// Removes `separator` and a number from the end of `text`, and returns the number.
std::optional<std::uint32_t> take_number(std::string& text, char separator) {
  const std::size_t at = text.rfind(separator);
  const auto number =
      at != std::string::npos ? parse_number<std::uint32_t>(text.substr(at + 1)) : std::nullopt;
  if (number) text.resize(at);
  return number;
}

// V8 writes "JS:*name path:line:column", where the sign tells the tier.
std::optional<ListedName> parse_v8_name(std::string text) {
  if (std::ranges::none_of(std::array{"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"},
                           [&](const char* kind) { return take_prefix(text, kind); }))
    return std::nullopt;
  text.erase(0, text.find_first_not_of("*~^+"));
  take_number(text, ':');
  ListedName listed{.line = take_number(text, ':').value_or(0)};
  // Both a name, such as "get size", and a path may have spaces.
  const std::size_t space = std::min({text.find(" /"), text.find(" file://"), text.rfind(' ')});
  listed.name = space != 0 && !text.empty() ? text.substr(0, space) : "(anonymous)";
  if (space != std::string::npos) listed.file = text.substr(space + 1);
  take_prefix(listed.file, "file://");
  return listed;
}

}  // namespace

std::string plain_jit_name(std::string name) {
  // Numba puts a function in the namespace of its module, and its wrapper in a further one.
  const bool is_wrapper = take_prefix(name, "cpython::");
  take_prefix(name, "__main__::");
  if (is_wrapper) return name + " (wrapper)";
  // Julia numbers its symbols, and ends the name of an inlined function with a semicolon.
  if (name.ends_with(';')) name.pop_back();
  for (const std::string_view kind : {"julia_", "japi1_", "japi3_", "jfptr_"}) {
    if (std::string plain = name; take_prefix(plain, kind) && take_number(plain, '_'))
      return kind == "jfptr_" ? plain + " (wrapper)" : plain;
  }
  return name;
}

ListedName parse_listed_name(std::string_view text) {
  if (std::optional<ListedName> listed = parse_v8_name(std::string(text))) return *listed;
  // HotSpot writes "type package.Class.method(parameters)".
  const std::size_t space = text.find(' ');
  const std::size_t open = text.find('(');
  if (text.ends_with(')') && open != text.npos && space < open && text.find('.', space) < open)
    return {std::string(text.substr(space + 1, open - space - 1)), std::string(text.substr(open))};
  return {plain_jit_name(function_named(text).name)};
}

}  // namespace eaves::binary
