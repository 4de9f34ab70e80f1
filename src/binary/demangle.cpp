#include "binary/demangle.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

// Without this, libiberty's header declares a basename() that clashes with glibc's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace eaves::binary {
namespace {

// Takes ownership of a string from malloc, which may be null.
std::optional<std::string> adopt(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  return text != nullptr ? std::optional<std::string>(text) : std::nullopt;
}

// `__module_MOD_name`. What is private to a submodule has `module.submodule` for its module.
std::optional<std::string> demangle_gfortran(std::string_view symbol) {
  constexpr std::string_view separator = "_MOD_";
  const std::size_t at = symbol.find(separator);
  if (!symbol.starts_with("__") || at == std::string_view::npos || at <= 2) return {};
  return std::string(symbol.substr(2, at - 2))
      .append("::")
      .append(symbol.substr(at + separator.size()));
}

// After `_Q`, each scope is a capital letter for its kind and then its name in lower case: M is a
// module, S a submodule, F a host procedure, B a numbered block, P a procedure, E a variable, and C
// a common block or, after E, a constant.
std::optional<std::string> demangle_flang(std::string_view symbol) {
  if (!symbol.starts_with("_Q")) return {};
  if (symbol == flang_main_program) return "MAIN__";  // as gfortran calls the main program
  symbol.remove_prefix(2);
  std::string name;
  while (!symbol.empty()) {
    const char kind = symbol.front();
    const std::size_t end = std::min(
        symbol.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_$", 1), symbol.size());
    const std::string_view part = symbol.substr(1, end - 1);
    symbol.remove_prefix(end);
    if (std::string_view("MSFBPEC").find(kind) == std::string_view::npos) return {};
    const bool is_block = kind == 'B' && !symbol.empty();
    if (part.empty() || is_block) continue;
    if (!name.empty()) name += kind == 'S' ? "." : "::";
    name += part;
  }
  return name.empty() ? std::nullopt : std::optional(name);
}

}  // namespace

std::optional<std::string> demangle_cpp(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return {};
  return adopt(abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, nullptr));
}

std::optional<std::string> demangle_rust(std::string_view symbol) {
  if (!symbol.starts_with("_R") && end_of_rust_hash(symbol) == 0) return {};
  return adopt(rust_demangle(std::string(symbol).c_str(), DMGL_NO_OPTS));
}

std::optional<std::string> demangle_fortran(std::string_view symbol) {
  if (auto name = demangle_gfortran(symbol)) return name;
  return demangle_flang(symbol);
}

std::size_t end_of_rust_hash(std::string_view symbol) {
  constexpr std::string_view lead = "17h";
  constexpr std::size_t digits = 16;
  const std::size_t at = symbol.starts_with("_ZN") ? symbol.rfind(lead) : std::string_view::npos;
  if (at == std::string_view::npos) return 0;
  const std::size_t end = symbol.find_first_not_of("0123456789abcdef", at + lead.size());
  return end == at + lead.size() + digits && symbol[end] == 'E' ? end + 1 : 0;
}

}  // namespace eaves::binary
