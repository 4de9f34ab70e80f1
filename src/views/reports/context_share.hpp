// Describes what part of a function's or loop's work one of its calling contexts has.
#pragma once

#include <string>

#include "views/model/model.hpp"

namespace eaves::views {

// Such as "1 of 3 contexts, 0.02% of its FLOPs". Empty for an only context.
std::string describe_share(const Model& model, ContextId id);

}  // namespace eaves::views
