// Sums the calls between each caller and callee over all contexts, which gives a call graph.
#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "views/model/model.hpp"
#include "views/reports/columns.hpp"

namespace eaves::views {

using CallerAndCallee = std::pair<CodeId, CodeId>;

struct CallEdge {
  CallerAndCallee ends;
  Figures figures{};  // of the callee
};

// The function that called or inlined this context, or that holds this loop, and the context's own
// code. The context must have a parent.
CallerAndCallee ends_of(const Model& model, ContextId id);

// Each context but the roots counts towards the edge that `edge_of` gives it, if any, with the self
// values that `self_of` gives it. In a recursion, a total is counted once, at its outermost
// context.
std::vector<CallEdge> call_edges(
    const Model& model, const std::function<std::optional<CallerAndCallee>(ContextId)>& edge_of,
    const std::function<Cost(ContextId)>& self_of);

}  // namespace eaves::views
