#include "views/model/call_edges.hpp"

#include <algorithm>

namespace eaves::views {
namespace {

// The numbers that a context and all beneath it get in a walk of the tree, depth first.
struct WalkSpan {
  std::uint32_t first = 0;
  std::uint32_t size = 1;
};

eaves::Table<WalkSpan, Context> walk_spans(const Model& model) {
  eaves::Table<WalkSpan, Context> spans(model.contexts.size());
  for (std::size_t index = spans.size(); index-- > 0;) {
    if (const ContextId parent = model.contexts.at(index).parent) {
      spans[parent].size += spans.at(index).size;
    }
  }
  eaves::Table<std::uint32_t, Context> next_child(spans.size());
  std::uint32_t next_root = 0;
  for (const ContextId id : model.contexts.ids()) {
    std::uint32_t& next = model[id].parent ? next_child[model[id].parent] : next_root;
    spans[id].first = std::exchange(next, next + spans[id].size);
    next_child[id] = spans[id].first + 1;
  }
  return spans;
}

}  // namespace

CallerAndCallee ends_of(const Model& model, ContextId id) {
  return {model[model.caller_of(id)].code, model[id].code};
}

std::vector<CallEdge> call_edges(
    const Model& model, const std::function<std::optional<CallerAndCallee>(ContextId)>& edge_of,
    const std::function<Cost(ContextId)>& self_of) {
  const auto spans = walk_spans(model);
  std::vector<std::tuple<CallerAndCallee, std::uint32_t, ContextId>> calls;
  for (const ContextId id : model.contexts.ids()) {
    if (const auto ends = model[id].parent ? edge_of(id) : std::nullopt) {
      calls.emplace_back(*ends, spans[id].first, id);
    }
  }
  std::ranges::sort(calls);

  std::vector<CallEdge> edges;
  std::uint32_t counted_until = 0;
  for (const auto& [ends, first, id] : calls) {
    if (edges.empty() || edges.back().ends != ends) {
      edges.push_back({ends});
      counted_until = 0;
    }
    Figures& sum = edges.back().figures;
    sum.has_calls |=
        model[id].kind != profile::Node::Kind::inlined && !model[model[id].code].is_python;
    sum.calls += model[id].calls;
    sum.self += self_of(id);
    if (first < counted_until) continue;
    sum.total += model.total_of(id);
    counted_until = first + spans[id].size;
  }
  return edges;
}

}  // namespace eaves::views
