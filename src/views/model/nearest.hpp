// Suggests what a mistyped name probably meant.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace eaves::views {

// Returns the few candidates that contain `typed` or are a small edit away from it, the likeliest
// first.
std::vector<std::string> nearest(std::string_view typed, std::span<const std::string> candidates);

// "did you mean 'a' or 'b'?", or nothing where no candidate is near.
std::string suggest(std::string_view typed, std::span<const std::string> candidates);

// As suggest(), or else "choose from a, b, c".
std::string suggest_or_list(std::string_view typed, std::span<const std::string> candidates);

}  // namespace eaves::views
