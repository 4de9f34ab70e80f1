#include "cli/options/loop_scope.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "base/file.hpp"
#include "base/text.hpp"
#include "binary/binary.hpp"
#include "profile/ownership.hpp"

namespace eaves::cli {
namespace {

// Whether `text` is `end`, or ends in it after `separator`.
bool ends_in_part(std::string_view text, std::string_view end, char separator) {
  return text.ends_with(end) &&
         (text.size() == end.size() || text[text.size() - end.size() - 1] == separator);
}

std::vector<std::string> symbols_in(const std::string& path, const std::string& name) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  binary::Binary file({path, static_cast<std::uint64_t>(status.st_size), modified_ns(status)});
  const std::size_t colon = name.rfind(':');
  const std::optional<std::uint32_t> line = parse_number<std::uint32_t>(name.substr(colon + 1));
  const auto is_at_line = [&](const binary::Position& at) {
    return at.file != nullptr && at.line == line &&
           ends_in_part(*at.file, name.substr(0, colon), '/');
  };

  std::set<std::string> matching;
  for (const Address address : file.statement_addresses()) {
    const binary::Symbol* symbol = file.symbols().find(address);
    if (symbol == nullptr) continue;
    const binary::Place place = file.place_of(address);
    bool matches = is_at_line(place.position);
    for (const binary::Inlining* at = place.inlining; at != nullptr; at = at->parent)
      matches = matches || is_at_line(at->call) || ends_in_part(at->function->name, name, ':');
    if (matches) matching.emplace(symbol->name);
  }
  for (const binary::Symbol& symbol : file.symbols().all()) {
    const std::optional<binary::Function> function = file.function_at(symbol.start, &symbol);
    if (function && !symbol.is_indirect && ends_in_part(function->name, name, ':'))
      matching.emplace(symbol.name);
  }
  // gcc names an OpenMP body by its function and a suffix.
  std::vector<std::string> symbols;
  for (const binary::Symbol& symbol : file.symbols().all()) {
    const std::string text = symbol.name;
    if (matching.contains(text) || matching.contains(text.substr(0, text.find('.'))))
      symbols.push_back(text);
  }
  return symbols;
}

}  // namespace

std::vector<std::string> symbols_holding(const launch::Program& program, const std::string& name) {
  std::vector<std::string> symbols = symbols_in(program.executable.elf, name);
  if (!symbols.empty()) return symbols;
  for (const std::string& path : launch::libraries_of(program)) {
    // The engine has other uses for the functions of run-time libraries.
    if (profile::runtime_of("", {.path = path}) == profile::Runtime::none)
      std::ranges::move(symbols_in(path, name), std::back_inserter(symbols));
  }
  return symbols;
}

}  // namespace eaves::cli
