// The notes that are worded from the fields of a result when it is read.
#pragma once

#include <string>
#include <vector>

#include "profile/profile.hpp"

namespace eaves::views {

// The stored notes of one rank, followed by those on --only and on pauses.
std::vector<std::string> run_notes(const profile::Profile& profile);

// Which source files have no text in a result, or text that may be wrong.
std::vector<std::string> source_notes(const eaves::Table<profile::File>& files);

}  // namespace eaves::views
