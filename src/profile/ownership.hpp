// The one rule for whose code is the user's. It goes by where a module and its source lie.
#pragma once

#include <string_view>

#include "profile/profile.hpp"

namespace eaves::profile {

// Whether `path` lies where a distribution or a package manager puts its files.
bool is_installed(std::string_view path);

// Whether a source file belongs to a library, even if it was compiled into the user's module, as
// the headers of Eigen and of the C++ library are.
bool is_library_source(std::string_view path);

// Whether the user wrote the code that `module` has from `file`. An installed module counts only
// if that source was there when the program ran.
bool is_users(const Module& module, const File& file);
bool is_users(const Profile& profile, FunctionId function, Location location);

}  // namespace eaves::profile
