// Applies profile/ownership.hpp to a Model, so that advice is about code that the user can change.
#pragma once

#include <set>

#include "views/model/model.hpp"

namespace eaves::views::advising {

// Not of MPI, OpenMP or the system's run-time libraries.
bool is_application(const Model& model, const Code& code);

class Ownership {
 public:
  explicit Ownership(const Model& model);

  // Whether the user wrote the code, or at least compiled it.
  [[nodiscard]] bool is_users(const Code& code) const;

 private:
  const Model& model_;
  std::set<profile::ModuleId> with_lines_;
};

}  // namespace eaves::views::advising
