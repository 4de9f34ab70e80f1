// Names heap blocks by the call paths of their allocation.
#pragma once

#include <set>
#include <string>

#include "views/model/model.hpp"

namespace eaves::views {

// All of the path, innermost call first: "grab.c:6 < main.c:12". Empty if it is unknown.
std::string allocation_path(const Model& model, const profile::Variable& block);

class BlockNames {
 public:
  explicit BlockNames(const Model& model);

  // As much of that path as tells the block from the others that the result has accesses to.
  [[nodiscard]] std::string of(const profile::Variable& block) const;
  // The name of any kind of variable; empty if it is unknown.
  [[nodiscard]] std::string name_of(const profile::Variable& variable) const;

 private:
  const Model& model_;
  std::set<std::string> paths_;  // each with a separator at its end
};

}  // namespace eaves::views
