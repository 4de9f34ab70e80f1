#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "cli/command.hpp"
#include "cli/shell/reference.hpp"
#include "render/terminal.hpp"
#include "render/utf8.hpp"
#include "views/model/nearest.hpp"

namespace eaves::cli {
namespace {

constexpr std::size_t help_indent = 30;

void print_help(const Usage& usage) {
  const std::size_t width = std::min<std::size_t>(render::Terminal::of(1).width, 100);
  fmt::print("{}.\n\nUsage: eaves {} {}\n\n", usage.purpose, usage.name, usage.synopsis);
  for (const Option& option : usage.options) {
    std::string lead = "  " + heading_of(option);
    if (lead.size() >= help_indent) fmt::print("{}\n", std::exchange(lead, ""));
    for (const std::string& line : render::wrap(description_of(option), width - help_indent)) {
      fmt::print("{:<{}}{}\n", std::exchange(lead, ""), help_indent, line);
    }
  }
  fmt::print("\n{}", usage.epilogue);
}

const Option& option_named(const Usage& usage, const std::string& name) {
  std::vector<std::string> known;
  for (const Option& option : usage.options) {
    for (const std::string& each : names_of(option)) {
      if (each == name) return option;
      if (each.starts_with("--")) known.push_back(each);
    }
  }
  const std::string suggestion = views::suggest(name, known);
  fail("`eaves {}` has no option {}; {}", usage.name, name,
       suggestion.empty() ? fmt::format("see `eaves {} --help`", usage.name) : suggestion);
}

// Our own arguments. The program's never reach the parser, which would give some a meaning.
std::optional<std::vector<std::string>> own_arguments(const Usage& usage,
                                                      std::span<const std::string> arguments) {
  std::vector<std::string> own;
  for (auto at = arguments.begin(); at != arguments.end(); ++at) {
    if (*at == "-h" || *at == "--help") return {};
    const bool is_option = at->size() > 1 && at->starts_with('-') && *at != "--";
    if (!is_option && usage.program) {
      usage.program->assign(at + (*at == "--"), arguments.end());
      break;
    }
    if (*at == "--") {
      own.insert(own.end(), at, arguments.end());
      break;
    }
    own.push_back(*at);
    if (!is_option) continue;
    const std::string name = at->substr(0, at->starts_with("--") ? at->find('=') : 2);
    const Option& option = option_named(usage, name);
    if (name != *at) continue;
    if (!option.if_bare.empty()) own.back() += '=' + option.if_bare;
    if (takes_value(option)) {
      if (++at == arguments.end() || *at == "--") fail("{} needs a value: {}", name, option.value);
      own.push_back(*at);
    }
  }
  return own;
}

void declare(CLI::App& app, const Option& option) {
  std::visit(
      [&]<typename T>(T* target) {
        if constexpr (std::is_same_v<T, bool>) {
          app.add_flag(option.names, *target);
        } else {
          CLI::Option* added = app.add_option(option.names, *target)->allow_extra_args(false);
          if (!std::is_same_v<T, std::vector<std::string>> && !is_positional(option)) {
            added->take_last();
          }
        }
      },
      option.target);
}

void check_choice(const Option& option) {
  if (option.choices.empty()) return;
  const std::string& value = *std::get<std::string*>(option.target);
  if (value.empty() || std::ranges::find(option.choices, value) != option.choices.end()) return;
  fail("{} cannot be '{}'; {}", names_of(option).back(), value,
       views::suggest_or_list(value, option.choices));
}

}  // namespace

bool parse(const Usage& usage, std::span<const std::string> arguments) {
  std::optional<std::vector<std::string>> own = own_arguments(usage, arguments);
  if (!own) {
    print_help(usage);
    return false;
  }
  CLI::App app;
  for (const Option& option : usage.options) declare(app, option);
  try {
    std::ranges::reverse(*own);  // as CLI11 wants them
    app.parse(*own);
  } catch (const CLI::ParseError& error) {
    fail("{}; see `eaves {} --help`", error.what(), usage.name);
  }
  std::ranges::for_each(usage.options, check_choice);
  if (usage.program && usage.program->empty()) {
    fail("name the program to run: eaves {} -- PROGRAM [ARGUMENTS]", usage.name);
  }
  return true;
}

}  // namespace eaves::cli
