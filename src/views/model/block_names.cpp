#include "views/model/block_names.hpp"

namespace eaves::views {
namespace {

constexpr std::string_view between_calls = profile::Variable::caller_separator;

}  // namespace

std::string allocation_path(const Model& model, const profile::Variable& block) {
  std::string path = model.place(block.allocated_at);
  if (!block.callers.empty()) path.append(between_calls).append(block.callers);
  return path;
}

BlockNames::BlockNames(const Model& model) : model_(model) {
  for (const auto& [key, access] : model.access.rows) {
    paths_.insert(allocation_path(model, access.variable).append(between_calls));
  }
}

std::string BlockNames::of(const profile::Variable& block) const {
  const std::string path = allocation_path(model_, block).append(between_calls);
  for (std::size_t end = path.find(between_calls);; end = path.find(between_calls, end + 1)) {
    const std::string start = path.substr(0, end + between_calls.size());
    // The paths that start alike lie next to each other in the set.
    auto second = paths_.lower_bound(start);
    if (second != paths_.end()) ++second;
    if (start == path || second == paths_.end() || !second->starts_with(start)) {
      return path.substr(0, end);
    }
  }
}

std::string BlockNames::name_of(const profile::Variable& variable) const {
  using Kind = profile::Variable::Kind;
  if (variable.kind == Kind::heap) {
    const std::string place = of(variable);
    return place.empty() ? "heap block" : "heap block from " + place;
  }
  return variable.kind == Kind::stack && variable.name.empty() ? "[stack]" : variable.name;
}

}  // namespace eaves::views
