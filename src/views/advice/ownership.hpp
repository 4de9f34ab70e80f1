// Whose code is whose, so that nobody is told to change what they cannot.
#pragma once

#include <set>
#include <string_view>

#include "views/model/model.hpp"

namespace eaves::views::advising {

// By name, since a static link leaves no library to tell by. Such as "exp" or "__sinf_fma".
bool is_math_function(std::string_view name);

// Not of MPI, OpenMP or the system's run-time libraries.
bool is_application(const Model& model, const Code& code);

class Ownership {
 public:
  explicit Ownership(const Model& model);

  // Whether the user wrote it (profile/ownership.hpp), or at least compiled it, as a library's
  // header is compiled. What came from a static library is neither.
  [[nodiscard]] bool is_users(const Code& code) const;

 private:
  const Model& model_;
  std::set<profile::ModuleId> with_lines_;
};

}  // namespace eaves::views::advising
