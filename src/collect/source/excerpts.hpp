// Source text for the lines that matter.
#pragma once

#include <span>
#include <string>

#include "profile/profile.hpp"

namespace eaves::collect {

// Adds excerpts of the files that have none yet, and sets their `text`. For `folders`, see
// SourceFiles. Loops that only the source can name get their lines (fortran_loops.hpp).
//
// The excerpts hold the whole of each hot function and of the user's functions that lead to it, or
// of a long one the hot lines and their surroundings, up to a fixed limit. The text is valid UTF-8,
// without line ends or other control characters but tabs.
void add_source(profile::Profile& profile, std::span<const std::string> folders = {});

}  // namespace eaves::collect
