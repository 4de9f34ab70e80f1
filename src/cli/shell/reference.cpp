#include "cli/shell/reference.hpp"

#include "base/text.hpp"
#include "views/units.hpp"

namespace eaves::cli {

std::vector<std::string> names_of(const Option& option) { return split(option.names, ','); }

bool is_positional(const Option& option) { return !option.names.starts_with('-'); }

bool takes_value(const Option& option) {
  return !std::holds_alternative<bool*>(option.target) && option.if_bare.empty();
}

std::string heading_of(const Option& option) {
  std::string heading = views::join(names_of(option), ", ");
  if (!is_positional(option) && !option.value.empty()) {
    heading += option.if_bare.empty() ? ' ' + option.value : "[=" + option.value + ']';
  }
  return heading;
}

std::string description_of(const Option& option) {
  std::string description = option.help;
  if (!option.choices.empty()) description += ": " + views::join(option.choices, ", ");
  const auto* text = std::get_if<std::string*>(&option.target);
  if (text && !(*text)->empty()) description += " (default: " + **text + ')';
  return description;
}

Offer offer_for(const Option& option) {
  if (!option.choices.empty()) return {Offer::Kind::words, option.choices};
  if (!option.hints.empty()) return {Offer::Kind::words, option.hints};
  if (option.value == "FILE") return {Offer::Kind::files};
  if (option.value == "RESULT" || option.value == "FOLDER" || is_positional(option))
    return {Offer::Kind::folders};
  return {};
}

}  // namespace eaves::cli
