#include "cli/options/loop_scope.hpp"

#include <sys/stat.h>

#include <set>

#include "base/text.hpp"
#include "binary/binary.hpp"

namespace eaves::cli {
namespace {

// Whether `text` is `end`, or ends in it after `separator`.
bool ends_in_part(std::string_view text, std::string_view end, char separator) {
  return text.ends_with(end) &&
         (text.size() == end.size() || text[text.size() - end.size() - 1] == separator);
}

}  // namespace

std::vector<std::string> symbols_holding(const std::string& executable, const std::string& name) {
  struct stat status {};
  if (stat(executable.c_str(), &status) != 0) return {};
  binary::Binary file({executable, static_cast<std::uint64_t>(status.st_size),
                       status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec});
  const std::size_t colon = name.rfind(':');
  const std::optional<std::uint32_t> line = parse_number<std::uint32_t>(name.substr(colon + 1));
  const auto is_at_line = [&](const binary::Position& at) {
    return at.file != nullptr && at.line == line &&
           ends_in_part(*at.file, name.substr(0, colon), '/');
  };

  std::set<std::string> matching;
  std::set<const binary::Symbol*> all;
  for (const Address address : file.statement_addresses()) {
    const binary::Symbol* symbol = file.symbols().find(address);
    if (symbol == nullptr) continue;
    const binary::Place place = file.place_of(address);
    bool matches = is_at_line(place.position);
    for (const binary::Inlining* at = place.inlining; at != nullptr; at = at->parent)
      matches = matches || is_at_line(at->call) || ends_in_part(at->function->name, name, ':');
    if (all.insert(symbol).second) {
      const std::optional<binary::Function> function = file.function_at(address, symbol);
      matches = matches || (function && ends_in_part(function->name, name, ':'));
    }
    if (matches) matching.emplace(symbol->name);
  }
  // gcc names an OpenMP body by its function and a suffix.
  std::vector<std::string> symbols;
  for (const binary::Symbol* symbol : all) {
    const std::string text = symbol->name;
    if (matching.contains(text) || matching.contains(text.substr(0, text.find('.'))))
      symbols.push_back(text);
  }
  return symbols;
}

}  // namespace eaves::cli
