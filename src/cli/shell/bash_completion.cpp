#include <fmt/core.h>

#include "cli/shell/reference.hpp"
#include "views/units.hpp"

namespace eaves::cli {
namespace {

// It does without the package bash-completion, which clusters often lack. Paths are left to
// readline, which knows how to quote them.
constexpr std::string_view logic = R"script(
_eaves() {
  local -A offers=()
  local options='' operands='' current=$2 option='' word i
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    _eaves_offer "$_eaves_commands --help --version" "$current"
    return
  fi
  if [[ ${COMP_WORDS[1]} == help ]]; then
    _eaves_offer "$_eaves_commands" "$current"
    return
  fi
  _eaves_describe "${COMP_WORDS[1]}"

  # Bash makes a word of its own of each = and :, which then join their neighbours.
  for ((i = 2; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ $word == = && ${COMP_WORDS[i - 1]} == --* ]]; then
      option=${COMP_WORDS[i - 1]}=
    elif [[ $word =~ ^[=:]+$ ]]; then
      option=$word
    elif [[ $option ]]; then
      option=
    elif [[ $word == -?* && $word != -- ]]; then
      [[ ${offers[$word]+set} ]] && option=$word
    elif [[ $operands == program ]]; then
      [[ $word == -- ]] && ((++i == COMP_CWORD)) && break
      _eaves_offer @files "$current"
      return
    fi
  done
  [[ ${COMP_WORDS[COMP_CWORD]} == = ]] && option=${COMP_WORDS[COMP_CWORD - 1]}=

  if [[ $option ]]; then
    _eaves_offer "${offers[$option]-}" "$current"
  elif [[ $current == -* ]]; then
    _eaves_offer "$options" "$current"
  else
    _eaves_offer "@$operands" "$current"
  fi
}

_eaves_offer() {
  case $1 in
    @) ;;
    @files) compopt -o default ;;
    @folders) compopt -o dirnames ;;
    @program)
      if [[ $2 == */* ]]; then
        compopt -o default
      else
        mapfile -t COMPREPLY < <(compgen -c -- "$2")
      fi
      ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2") ;;
  esac
}

complete -F _eaves eaves
)script";

std::string offer_argument(const Offer& offer) {
  if (offer.kind == Offer::Kind::files) return "@files";
  if (offer.kind == Offer::Kind::folders) return "@folders";
  return views::shell_quoted(views::join(offer.words, " "));
}

// `offers` has the key --name for a value in the next word, and --name= for one in the same.
std::string bash_case(const Usage& usage) {
  std::string text = fmt::format("    {})\n", usage.name);
  if (usage.program) text += "      operands=program\n";
  std::vector<std::string> all{"--help"};
  for (const Option& option : usage.options) {
    if (is_positional(option)) {
      text += "      operands=folders\n";
      continue;
    }
    const std::string offer = offer_argument(offer_for(option));
    for (const std::string& name : names_of(option)) {
      if (takes_value(option)) text += fmt::format("      offers[{}]={}\n", name, offer);
      if (!name.starts_with("--")) continue;
      if (!option.value.empty()) text += fmt::format("      offers[{}=]={}\n", name, offer);
      all.push_back(name);
    }
  }
  return text + fmt::format("      options='{}'\n      ;;\n", views::join(all, " "));
}

}  // namespace

std::string bash_completion(std::span<const Usage> commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const Usage& usage : commands) {
    names.push_back(usage.name);
    cases += bash_case(usage);
  }
  return fmt::format(R"(# Completion for eaves, from `eaves --generate bash`.
_eaves_commands='{}'

_eaves_describe() {{
  case $1 in
{}  esac
}}
{})",
                     views::join(names, " "), cases, logic);
}

}  // namespace eaves::cli
