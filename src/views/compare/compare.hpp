// Puts two results side by side in one table. This works for any view whose rows have an Identity.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "views/compare/compared_column.hpp"
#include "views/reports/view.hpp"

namespace eaves::views {

inline constexpr std::array<std::string_view, 6> operations{"B/A", "A/B", "B-A", "A-B", "A", "B"};

inline constexpr std::string_view unfit_groupings_note =
    "The groupings of A and B do not fit, so no row has a partner.";

// Fails for a view that cannot be compared.
void require_comparable(const View& view);

class Comparison {
 public:
  // The models must outlive this and its reports.
  Comparison(const View& view, const Model& a, const Model& b, const Request& request = {},
             const std::vector<Rename>& renames = {});

  // `operation` is one of `operations`.
  [[nodiscard]] Report report(std::string_view operation) const;

  // The summaries of the same two results.
  [[nodiscard]] Comparison totals() const;

  [[nodiscard]] const View& view() const { return view_; }
  [[nodiscard]] const Request& request() const { return request_; }
  [[nodiscard]] bool groupings_fit() const { return groupings_fit_; }
  [[nodiscard]] const PairedTables& paired() const { return *paired_; }
  [[nodiscard]] const ComparedColumns& columns() const { return columns_; }
  // Returns the pairs that the request selects, in the order of PairedTables.
  [[nodiscard]] const std::vector<Pair>& pairs() const { return pairs_; }

  // Whether the pairs form a whole tree, with no row filtered out.
  [[nodiscard]] bool is_tree() const { return paired_->tables[0].depth && request_.of.empty(); }
  [[nodiscard]] Label label(const Pair& pair) const;
  // These pairs, with the operation applied to each of the view's columns.
  [[nodiscard]] TableOf<Pair> table(std::vector<Pair> pairs, std::string_view operation) const;

 private:
  Comparison(const View& view, const std::shared_ptr<const Partners>& partners, Request request);

  const View& view_;
  Request request_;
  bool groupings_fit_;
  std::shared_ptr<const PairedTables> paired_;
  ComparedColumns columns_;
  std::vector<Pair> pairs_;
};

}  // namespace eaves::views
