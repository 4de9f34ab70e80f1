// Tells the user which source files have no text in a result, or text that may be wrong.
#pragma once

#include <string>
#include <vector>

#include "profile/profile.hpp"

namespace eaves::views {

std::vector<std::string> source_notes(const eaves::Table<profile::File>& files);

}  // namespace eaves::views
