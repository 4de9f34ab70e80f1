// Which function, loop, call or memory access of one result is which of another. Where that is in
// doubt, it has no partner.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "views/compare/function_partners.hpp"
#include "views/compare/loop_partners.hpp"
#include "views/table.hpp"

namespace eaves::views {

class Partners {
 public:
  // The models must have their source lines, and outlive this.
  Partners(const Models& models, const std::vector<Rename>& renames);

  [[nodiscard]] const Model& model(std::size_t side) const { return *models_[side]; }
  [[nodiscard]] const CodePairs& codes() const { return codes_; }
  [[nodiscard]] const Places& places() const { return places_; }

  // What a row is about. Of an access, that is its loop of the source.
  [[nodiscard]] SharedKey subject(std::size_t side, const Identity& row) const;
  // What tells the row from others about the same subject: its call site, or which access it is.
  [[nodiscard]] SharedKey site(std::size_t side, const Identity& row) const;

  // Whether the two sides of a column cover the same part of the source in a row about this code
  // of A. See reshaped.hpp.
  [[nodiscard]] bool is_comparable(CodeId in_a, Covers covers) const;

 private:
  Models models_;
  CodePairs codes_;
  Places places_;
  SourceKeys source_keys_;
  std::set<SharedKey> reshaped_;
  std::map<const profile::Access*, SharedKey> accesses_;
};

}  // namespace eaves::views
