#include <fmt/core.h>

#include "cli/shell/reference.hpp"
#include "views/units.hpp"

namespace eaves::cli {
namespace {

// Escapes text for use in a specification of zsh's _arguments.
std::string zsh_escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == ':' || c == '\\') result += '\\';
    result += c;
  }
  return result;
}

std::string action_for(const Option& option) {
  const Offer offer = offer_for(option);
  if (offer.kind == Offer::Kind::files) return "_files";
  if (offer.kind == Offer::Kind::folders) return "_files -/";
  if (offer.kind == Offer::Kind::words)
    return '(' + zsh_escaped(views::join(offer.words, " ")) + ')';
  return " ";
}

std::string specification(const Option& option, const std::string& name) {
  if (is_positional(option))
    return fmt::format(":{}:{}", zsh_escaped(option.help), action_for(option));
  const bool repeats = std::holds_alternative<std::vector<std::string>*>(option.target);
  const bool is_optional = !option.if_bare.empty();
  std::string text = (repeats ? "*" : "") + name;
  if (takes_value(option)) text += name.starts_with("--") ? '=' : '+';
  if (is_optional) text += "=-";
  text += '[' + zsh_escaped(option.help) + ']';
  if (!takes_value(option) && !is_optional) return text;
  return text + (is_optional ? "::" : ":") + zsh_escaped(option.value) + ':' + action_for(option);
}

std::string zsh_case(const Usage& usage) {
  std::string text =
      fmt::format("    {})\n      _arguments -S{}", usage.name, usage.program ? " -A '-*'" : "");
  const auto add = [&](const std::string& word) {
    text += " \\\n        " + views::shell_quoted(word);
  };
  for (const Option& option : usage.options) {
    for (const std::string& name : names_of(option)) add(specification(option, name));
  }
  add("(- : *)--help[List the options, with examples]");
  if (usage.program) add("*::program:_eaves_program");
  return text + "\n      ;;\n";
}

}  // namespace

std::string zsh_completion(std::span<const Usage> commands) {
  std::string names;
  std::string cases;
  for (const Usage& usage : commands) {
    names += "    " + views::shell_quoted(usage.name + ':' + usage.purpose) + '\n';
    cases += zsh_case(usage);
  }
  return fmt::format(R"(#compdef eaves
# Completion for eaves, from `eaves --generate zsh`.

_eaves_program() {{
  if [[ $words[1] == -- ]] && ((CURRENT > 1)); then
    shift words
    ((CURRENT--))
  fi
  _normal
}}

_eaves() {{
  local -a subcommands=(
{}  )
  if ((CURRENT == 2)) && [[ $PREFIX == -* ]]; then
    compadd -- --help --version
    return
  elif ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    _describe -t commands command subcommands
    return
  fi
  local curcontext=${{curcontext%:*:*}}:eaves-$words[2]:
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}

# The file is either found on fpath, or sourced.
if [[ $funcstack[1] == _eaves ]]; then
  _eaves "$@"
else
  compdef _eaves eaves
fi
)",
                     names, cases);
}

}  // namespace eaves::cli
