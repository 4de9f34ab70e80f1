// Generates the descriptions of the commands: help, the man page and completion for two shells.
//
// All are made from the Usages that the parser reads, so that none can differ from it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace eaves::cli {

std::vector<std::string> names_of(const Option& option);
bool is_positional(const Option& option);
// Whether the word after the option is its value.
bool takes_value(const Option& option);

// Such as "-o, --output FILE".
std::string heading_of(const Option& option);
// Its help, with its choices and its default.
std::string description_of(const Option& option);

// What a shell offers for an option's value.
struct Offer {
  enum class Kind : std::uint8_t { nothing, words, files, folders };
  Kind kind = Kind::nothing;
  std::vector<std::string> words;
};
Offer offer_for(const Option& option);

// `whole` describes `eaves` itself.
std::string man_page(const Usage& whole, std::span<const Usage> commands, std::string_view version);
std::string bash_completion(std::span<const Usage> commands);
std::string zsh_completion(std::span<const Usage> commands);

}  // namespace eaves::cli
