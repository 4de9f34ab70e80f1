// The one rule for whose code is the user's. It goes by where a module and its source lie.
#pragma once

#include <cstdint>
#include <string_view>

#include "profile/profile.hpp"

namespace eaves::profile {

// The run-time library that code belongs to. A function's name counts as well as its module, since
// a static link leaves only one module.
enum class Runtime : std::uint8_t { none, mpi, openmp, system };
Runtime runtime_of(std::string_view function, const Module& module);

// Whether the name is that of a function of the C math library, such as "exp" or "__sinf_fma".
bool is_math_function(std::string_view name);

// Whether the code comes from a file and belongs to no run-time library.
bool is_application(std::string_view function, const Module& module);

// Whether `path` lies where a distribution or a package manager puts its files.
bool is_installed(std::string_view path);

// Whether a source file belongs to a library, even if it was compiled into the user's module, as
// the headers of Eigen and of the C++ library are.
bool is_library_source(std::string_view path);

// Whether the user wrote the code that `module` has from `file`. An installed module counts only
// if that source was there when the program ran.
bool is_users(const Module& module, const File& file);
bool is_users(const Profile& profile, FunctionId function, Location location);
// The same for Python. The import system's own code is frozen into the interpreter, and has no
// file.
bool is_users_script(const File& file);

struct Provenance {
  std::string_view function;
  const Module* module;
  const File* file;  // null if unknown
  bool has_line;
  bool module_has_lines;
};

// Whether the user wrote the code or at least compiled it, as happens to a library's header. This
// also decides for code without debug information.
bool is_compiled_by_user(const Provenance& code);

}  // namespace eaves::profile
