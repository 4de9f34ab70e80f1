#include "binary/symbol_name.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "binary/demangle.hpp"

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
    {"..omp_par", Piece::outlined},
    {".constprop.", Piece::copy},
    {".isra.", Piece::copy},
    {".lto_priv.", Piece::whole},
    {".localalias", Piece::whole},
    {".llvm.", Piece::whole},
    {".__uniq.", Piece::whole},
    {".specialized.", Piece::copy},
});

// The functions into which gcc and clang split a C++ coroutine.
constexpr auto coroutine_suffixes =
    std::to_array<std::string_view>({".actor", ".resume", ".destroy", ".cleanup"});

// The symbol of the coroutine that `base` is a part of, or else `base`.
std::string_view whole_coroutine(std::string_view base) {
  if (!base.starts_with("_Z")) return base;
  for (const std::string_view suffix : coroutine_suffixes) {
    if (base.ends_with(suffix)) base.remove_suffix(suffix.size());
  }
  if (!base.ends_with(coroutine_frame_suffix)) return base;
  // The last parameter is the frame, and the name of its type comes after the name's length.
  for (std::size_t start = 1; start + coroutine_frame_suffix.size() < base.size(); ++start) {
    const std::size_t length = base.size() - start;
    if (base.substr(0, start).ends_with(std::to_string(length))) {
      return base.substr(start, length - coroutine_frame_suffix.size());
    }
  }
  return base;
}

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
  const std::size_t dot = symbol.find('.', end_of_rust_hash(symbol));
  if (dot == npos) return {symbol};
  // gcc numbers nested functions, Fortran's contained procedures among them.
  const auto unnumbered = [&](std::string_view base) {
    return dot > 0 && dot < base.size() && is_number(base.substr(dot + 1)) ? base.substr(0, dot)
                                                                           : base;
  };
  std::size_t end = symbol.size();
  Piece piece = Piece::whole;
  for (const auto& [suffix, kind] : suffixes) {
    const std::size_t at = symbol.find(suffix, dot);
    const std::size_t after = at + suffix.size();
    if (at == npos || (after < symbol.size() && std::isalpha(symbol[after] & 0x7f) != 0 &&
                       kind != Piece::outlined)) {
      continue;
    }
    end = std::min(end, at);
    if (piece == Piece::whole) piece = kind;
  }
  // Before version 17, clang does not say whose body it has outlined.
  return {end == 0 ? symbol : whole_coroutine(unnumbered(symbol.substr(0, end))), piece};
}

Function function_named(std::string_view base) {
  // A legacy Rust symbol is valid C++ too, so Rust comes first.
  if (auto name = demangle_rust(base)) return {.name = std::move(*name)};
  if (auto text = demangle_cpp(base)) return split_signature(std::move(*text));
  return {.name = demangle_fortran(base).value_or(std::string(base))};
}

std::string variable_named(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@'));
  if (auto name = demangle_rust(symbol)) return *name;
  if (auto name = demangle_fortran(parse_symbol(symbol).base)) return *name;
  // A static local is `name.1` to gcc and `function.name` to clang; LTO adds more.
  if (const std::size_t dot = symbol.find('.'); dot != npos) {
    const std::string_view rest = symbol.substr(dot + 1, symbol.find('.', dot + 1) - dot - 1);
    const bool is_suffix =
        rest.empty() || std::isdigit(rest.front()) != 0 || rest == "lto_priv" || rest == "llvm";
    symbol = is_suffix ? symbol.substr(0, dot) : rest;
  }
  return demangle_cpp(symbol).value_or(std::string(symbol));
}

bool is_mangled(std::string_view base) {
  return base.starts_with("_Z") || demangle_rust(base) || demangle_fortran(base);
}

}  // namespace eaves::binary
