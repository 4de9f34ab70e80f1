// Two results in one table. It works on any view whose rows have an Identity.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "views/compare/pairing.hpp"
#include "views/compare/partners.hpp"
#include "views/view.hpp"

namespace eaves::views {

inline constexpr std::array<std::string_view, 6> operations{"B/A", "A/B", "B-A", "A-B", "A", "B"};

// Fails for a view that cannot be compared.
void require_comparable(const View& view);

class Comparison {
 public:
  // The models must outlive this and its reports.
  Comparison(const View& view, const Model& a, const Model& b, const Request& request = {},
             const std::vector<Rename>& renames = {});

  // `operation` is one of `operations`.
  [[nodiscard]] Report report(std::string_view operation) const;

  // A sentence for each row in which `metric` is worse in B than in A by more than `percent`, and
  // by more than sampling noise. A metric that the view lacks is looked for in the summary.
  [[nodiscard]] std::vector<std::string> regressions(const std::string& metric,
                                                     double percent) const;

 private:
  [[nodiscard]] Table table(std::string_view operation) const;
  [[nodiscard]] Comparison totals() const;

  const View& view_;
  Both<const Model*> models_;
  Request request_;
  bool groupings_fit_;
  std::shared_ptr<const Both<Table>> tables_;
  std::vector<Pair> pairs_;
};

}  // namespace eaves::views
