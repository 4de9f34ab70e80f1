#include "profile/names.hpp"

namespace eaves::profile {
namespace {

constexpr std::string_view region_prefix = "[region ";

}  // namespace

std::string region_row(std::string_view name) {
  return std::string(region_prefix).append(name) + ']';
}

bool is_region(std::string_view row) { return row.starts_with(region_prefix); }

std::string without_template_arguments(std::string_view name) {
  std::string stem;
  int depth = 0;
  for (const char c : name) {
    if (c == '<') ++depth;
    if (depth == 0) stem += c;
    if (c == '>' && depth > 0) --depth;
  }
  return stem;
}

bool ends_with_part(std::string_view whole, std::string_view separator, std::string_view part) {
  if (!whole.ends_with(part)) return false;
  whole.remove_suffix(part.size());
  return whole.empty() || whole.ends_with(separator);
}

bool answers_to(std::string_view row, std::string_view typed) {
  if (is_region(row)) return row == typed || row == region_row(typed);
  return ends_with_part(row, "::", typed) ||
         ends_with_part(without_template_arguments(row), "::", typed);
}

}  // namespace eaves::profile
