// Source text for the lines that matter.
#pragma once

#include <vector>

#include "profile/profile.hpp"

namespace eaves::collect {

// Chooses from the profile's lines: the whole of each hot function, or of a long one the hot lines
// and their surroundings, up to a fixed limit. The text is valid UTF-8, without line ends or other
// control characters but tabs. Files that cannot be read give nothing.
std::vector<profile::Excerpt> read_excerpts(const profile::Profile& profile);

}  // namespace eaves::collect
