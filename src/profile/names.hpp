// The names of rows, and the shorter ones by which the user may call them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.hpp"

namespace eaves::profile {

// A named region is a function without code, "[region NAME]", that lies above the roots of all
// paths that ran in it. Its calls are its entries.
inline constexpr std::string_view region_module = "[regions]";
std::string region_row(std::string_view name);
bool is_region(std::string_view row);

std::string without_template_arguments(std::string_view name);

// Whether `part` is all of `whole`, or all that follows a `separator` in it.
bool ends_with_part(std::string_view whole, std::string_view separator, std::string_view part);

// Whether `typed` is the function's name, perhaps without scopes or template arguments, or the
// region's.
bool answers_to(std::string_view row, std::string_view typed);

// FILE:LINE, without folders; empty where unknown.
std::string place_of(const Table<File>& files, Location location);

// The names in Function::aliases.
std::vector<std::string> split_aliases(std::string_view aliases);

}  // namespace eaves::profile
