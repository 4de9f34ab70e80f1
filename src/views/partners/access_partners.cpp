#include "views/partners/access_partners.hpp"

#include <charconv>
#include <tuple>

namespace eaves::views {
namespace {

// The keys of the lines of the calls that allocated a heap block, innermost first. A result has
// the outer calls only as text, in the form FILE:LINE.
std::vector<SharedKey> allocation_keys(std::size_t side, const Model& model, const Places& places,
                                       const profile::Variable& block) {
  std::vector<SharedKey> keys{places.line(side, block.allocated_at)};
  constexpr std::string_view separator = profile::Variable::caller_separator;
  for (std::string_view rest = block.callers; !rest.empty();) {
    const std::string_view call = rest.substr(0, rest.find(separator));
    rest.remove_prefix(std::min(rest.size(), call.size() + separator.size()));
    Location location;
    std::from_chars(call.data() + (call.rfind(':') + 1), call.data() + call.size(), location.line);
    for (const profile::FileId file : model.files.ids()) {
      if (model.place({file, location.line}) == call) location.file = file;
    }
    keys.push_back(places.line(side, location));
  }
  return keys;
}

}  // namespace

std::map<const profile::Access*, SharedKey> pair_accesses(const Models& models,
                                                          const Places& places,
                                                          const SourceKeys& keys) {
  using Entry = const decltype(Accesses::rows)::value_type*;
  Both<std::vector<Entry>> all;
  for (const std::size_t side : {0, 1}) {
    for (const auto& entry : models[side]->access.rows) all[side].push_back(&entry);
  }
  Both<std::map<decltype(profile::Variable().identity()), std::vector<SharedKey>>> allocations;
  const auto place = [&](std::size_t side, Entry entry) {
    const auto& [key, access] = *entry;
    const auto [allocation, is_new] = allocations[side].try_emplace(access.variable.identity());
    if (is_new) allocation->second = allocation_keys(side, *models[side], places, access.variable);
    return std::tuple(keys[side][key.site], keys[side][key.function],
                      places.line(side, key.function, access.location), access.direction,
                      access.variable.kind, access.variable.name, allocation->second);
  };
  const auto stride = [](std::size_t, Entry entry) {
    return std::pair(entry->second.pattern, entry->second.stride_bytes);
  };

  std::map<const profile::Access*, SharedKey> shared;
  const auto pair = [&](Entry a, Entry b) {
    const SharedKey key = shared.size();
    shared[&a->second] = shared[&b->second] = key;
  };
  for (const auto& [key, alike] : by_key(all, place)) {
    // A line can go through one variable in several ways. Those that kept their stride come first.
    Both<std::vector<Entry>> left;
    for (const auto& [value, rows] : by_key(alike, stride)) {
      pair_in_order(rows, pair);
      if (rows[0].size() == rows[1].size()) continue;
      for (const std::size_t side : {0, 1}) {
        left[side].insert(left[side].end(), rows[side].begin(), rows[side].end());
      }
    }
    if (!is_one_each(left)) continue;
    // A stride has changed only if it is sure that both rows are one access of the source, and not
    // two spilled registers, say.
    const profile::Access& access = left[0].front()->second;
    const bool is_named = !access.variable.name.empty() || access.variable.allocated_at.line != 0;
    const bool is_alone =
        is_one_each(alike) && access.variable.kind != profile::Variable::Kind::stack;
    if (access.location.line != 0 && (is_named || is_alone)) pair_in_order(left, pair);
  }
  return shared;
}

}  // namespace eaves::views
