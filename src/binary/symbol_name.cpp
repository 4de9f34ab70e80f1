#include "binary/symbol_name.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <utility>

namespace eaves::binary {
namespace {

constexpr auto npos = std::string_view::npos;

// Only known suffixes are taken off, because other languages have dots in their names.
constexpr auto suffixes = std::to_array<std::pair<std::string_view, Piece>>({
    {".cold", Piece::cold},
    {".part.", Piece::part},
    {"._omp_fn.", Piece::outlined},
    {"._omp_cpyfn.", Piece::outlined},
    {".omp_outlined", Piece::outlined},
    {".constprop.", Piece::copy},
    {".isra.", Piece::copy},
    {".lto_priv.", Piece::whole},
    {".localalias", Piece::whole},
    {".llvm.", Piece::whole},
    {".__uniq.", Piece::whole},
    {".specialized.", Piece::copy},
});

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == npos;
}

bool is_operator_at(std::string_view name, std::size_t at) {
  constexpr std::string_view keyword = "operator";
  const auto in_word = [&](std::size_t i) {
    return i < name.size() &&
           (std::isalnum(static_cast<unsigned char>(name[i])) != 0 || name[i] == '_');
  };
  return name.substr(at).starts_with(keyword) && !in_word(at - 1) && !in_word(at + keyword.size());
}

// Only instances of templates are demangled with a return type.
std::string_view without_return_type(std::string_view name) {
  if (!name.ends_with('>')) return name;
  std::size_t start = 0;
  int brackets = 0;
  int angles = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    if (c == '(' || c == '{' || c == '[') ++brackets;
    if (c == ')' || c == '}' || c == ']') --brackets;
    if (brackets != 0) continue;
    if (c == '<') ++angles;
    if (c == '>') --angles;
    if (angles != 0) continue;
    if (is_operator_at(name, i)) break;
    if (c == ' ' && !name.substr(i).starts_with(" const::")) start = i + 1;
  }
  return name.substr(start);
}

std::size_t start_of_parameters(std::string_view text) {
  const std::size_t close = text.rfind(')');
  if (close == npos || text.find("::", close) != npos) return text.size();
  int depth = 0;
  for (std::size_t i = close; i > 0; --i) {
    if (text[i] == ')') ++depth;
    if (text[i] == '(' && --depth == 0) return i;
  }
  return text.size();
}

Function split_signature(std::string text) {
  for (std::size_t tag = text.find("[abi:"); tag != npos; tag = text.find("[abi:", tag)) {
    text.erase(tag, text.find(']', tag) - tag + 1);
  }
  const std::size_t split = start_of_parameters(text);
  return {.name = std::string(without_return_type(std::string_view(text).substr(0, split))),
          .parameters = text.substr(split)};
}

}  // namespace

SymbolName parse_symbol(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@'));
  const std::size_t dot = symbol.find('.');
  if (dot == npos) return {symbol};
  // gcc numbers nested functions, Fortran's contained procedures among them.
  const auto unnumbered = [&](std::string_view base) {
    return dot > 0 && dot < base.size() && is_number(base.substr(dot + 1)) ? base.substr(0, dot)
                                                                           : base;
  };
  std::size_t end = symbol.size();
  Piece piece = Piece::whole;
  for (const auto& [suffix, kind] : suffixes) {
    const std::size_t at = symbol.find(suffix);
    const std::size_t after = at + suffix.size();
    if (at == npos || (after < symbol.size() && std::isalpha(symbol[after] & 0x7f) != 0 &&
                       kind != Piece::outlined)) {
      continue;
    }
    end = std::min(end, at);
    if (piece == Piece::whole) piece = kind;
  }
  // Before version 17, clang does not say whose body it has outlined.
  return {end == 0 ? symbol : unnumbered(symbol.substr(0, end)), piece};
}

Function function_named(std::string_view base) {
  if (base.starts_with("_Z")) {
    const std::unique_ptr<char, decltype(&std::free)> text(
        abi::__cxa_demangle(std::string(base).c_str(), nullptr, nullptr, nullptr), std::free);
    if (text) return split_signature(text.get());
  }
  constexpr std::string_view separator = "_MOD_";
  if (const std::size_t at = base.find(separator); base.starts_with("__") && at != npos && at > 2) {
    return {.name = std::string(base.substr(2, at - 2)) +
                    "::" + std::string(base.substr(at + separator.size()))};
  }
  return {.name = std::string(base)};
}

}  // namespace eaves::binary
