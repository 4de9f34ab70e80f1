// What the calls on each source line cost.
#pragma once

#include <functional>
#include <map>

#include "views/model/model.hpp"

namespace eaves::views {

struct LineCallees {
  CodeId caller;
  Cost total;
};

// Sums the totals of the callees that are wanted, by the line of their call. Recursion counts once.
std::map<Location, LineCallees> callees_by_line(const Model& model,
                                                const std::function<bool(const Code&)>& is_wanted);

}  // namespace eaves::views
