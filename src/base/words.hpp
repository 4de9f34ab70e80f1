// Lists in sentences for the user.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace eaves {

// Joins the first of `names`, and says how many are left out: "a, b, c and 4 more".
std::string first_few(const auto& names, std::size_t most = 5, std::string_view separator = ", ") {
  std::string text;
  std::size_t count = 0;
  for (const auto& name : names) {
    if (count == most) return text + " and " + std::to_string(names.size() - most) + " more";
    text.append(count++ == 0 ? "" : separator).append(name);
  }
  return text;
}

}  // namespace eaves
