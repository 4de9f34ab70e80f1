#include "views/advice/ownership.hpp"

#include <algorithm>
#include <array>

#include "profile/ownership.hpp"
#include "views/model/grouping.hpp"

namespace eaves::views::advising {

bool is_math_function(std::string_view name) {
  constexpr std::array<std::string_view, 31> names{
      "acos", "acosh", "asin", "asinh",  "atan",   "atan2", "atanh", "cbrt",
      "cexp", "cos",   "cosh", "cpow",   "erf",    "erfc",  "exp",   "exp10",
      "exp2", "expm1", "fmod", "hypot",  "lgamma", "log",   "log10", "log1p",
      "log2", "pow",   "sin",  "sincos", "sinh",   "tan",   "tanh"};
  for (const std::string_view prefix : {"__", "ieee754_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix : {"_fma", "_fma4", "_avx", "_sse2"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return std::ranges::any_of(names, [&](std::string_view plain) {
    const std::string_view rest = name.substr(std::min(plain.size(), name.size()));
    return name.starts_with(plain) && (rest.empty() || rest == "f" || rest == "l");
  });
}

bool is_application(const Model& model, const Code& code) {
  if (code.kind == Code::Kind::group || !code.module) return false;
  const std::string module = model.module_name(code.module);
  return !module.starts_with('[') &&
         Grouping{.major = true}.group_of(model[code.function].bare_name, module) == "Application";
}

Ownership::Ownership(const Model& model) : model_(model) {
  for (const Code& code : model.codes) {
    if (code.location.line != 0) with_lines_.insert(code.module);
  }
}

bool Ownership::is_users(const Code& code) const {
  if (!is_application(model_, code)) return false;
  const profile::Module& module = model_.modules[code.module];
  if (code.location.file && profile::is_users(module, model_.files[code.location.file]))
    return true;
  // What came from a static library has no lines, even if the rest has; failing that, its name
  // may give it away.
  const Code& function = model_[code.function];
  const bool is_linked_in =
      code.location.line == 0 && function.location.line == 0 &&
      (with_lines_.contains(code.module) || function.bare_name.starts_with('_') ||
       is_math_function(function.bare_name));
  return !is_linked_in && !profile::is_installed(module.path);
}

}  // namespace eaves::views::advising
