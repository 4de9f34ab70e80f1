// Matches the source lines and the call sites of two results.
#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "views/partners/sides.hpp"

namespace eaves::views {

class Places {
 public:
  // Lines are paired within the functions that `functions` pairs.
  Places(const Models& models, const CodePairs& functions);

  // Returns the key of a line of `function`, or 0 if the line is not known.
  [[nodiscard]] SharedKey line(std::size_t side, CodeId function, Location location) const;
  // Returns the key of a line, in whichever function ran there.
  [[nodiscard]] SharedKey line(std::size_t side, Location location) const;

  // Returns the key of the place from which a context was called or inlined.
  [[nodiscard]] SharedKey call_site(std::size_t side, ContextId id) const;

 private:
  using Call = std::tuple<CodeId, CodeId, Location>;  // the caller, the callee and the site

  Models models_;
  // Both maps lead from a place in B to its partner in A.
  std::map<std::pair<CodeId, Location>, Location> lines_;
  std::map<Call, Location> only_calls_;  // where a function calls another from one place alone
};

}  // namespace eaves::views
