#include "views/model/nearest.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "profile/names.hpp"
#include "views/units.hpp"

namespace eaves::views {
namespace {

constexpr std::size_t most_suggestions = 3;

// The edit distance counts insertions, deletions, substitutions and swaps of neighbours.
std::size_t edits_between(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    std::swap(before, last);
    std::swap(last, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> nearest(std::string_view typed, std::span<const std::string> candidates) {
  const std::string wanted = lower_case(typed);
  const std::size_t limit = std::max<std::size_t>(1, wanted.size() / 3);
  const auto edits_to = [&](std::string_view name) {
    const bool hopeless = name.size() > wanted.size() + limit;
    return hopeless ? limit + 1 : edits_between(wanted, name);
  };

  std::set<std::tuple<std::size_t, std::size_t, std::string_view>> found;
  for (const std::string& candidate : candidates) {
    const std::string name = lower_case(candidate);
    const std::string stem = profile::without_template_arguments(name);
    const std::size_t scope = stem.rfind("::");
    const std::string last = scope == std::string::npos ? stem : stem.substr(scope + 2);
    const std::size_t edits = std::min(edits_to(name), edits_to(last));
    if (edits <= limit || name.find(wanted) != std::string::npos) {
      found.emplace(std::min(edits, limit + 1), name.size(), candidate);
    }
  }
  std::vector<std::string> names;
  for (const auto& [edits, size, name] : found) {
    if (names.size() < most_suggestions) names.emplace_back(name);
  }
  return names;
}

std::string suggest(std::string_view typed, std::span<const std::string> candidates) {
  const std::vector<std::string> names = nearest(typed, candidates);
  return names.empty() ? "" : "did you mean '" + join(names, "' or '") + "'?";
}

std::string suggest_or_list(std::string_view typed, std::span<const std::string> candidates) {
  const std::string suggestion = suggest(typed, candidates);
  return suggestion.empty() ? "choose from " + join(candidates, ", ") : suggestion;
}

}  // namespace eaves::views
