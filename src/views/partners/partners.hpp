// Matches the functions, loops, calls and memory accesses of two results. Two items that match are
// partners, and an item whose match is in doubt has no partner.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "views/partners/function_partners.hpp"
#include "views/partners/loop_partners.hpp"
#include "views/table.hpp"

namespace eaves::views {

class Partners {
 public:
  // The models must have their source lines, and outlive this.
  Partners(const Models& models, const std::vector<Rename>& renames);

  [[nodiscard]] const Model& model(std::size_t side) const { return *models_[side]; }
  [[nodiscard]] const CodePairs& codes() const { return codes_; }
  [[nodiscard]] const Places& places() const { return places_; }

  // Returns the key of a row's function or loop. For an access, that is its source loop.
  [[nodiscard]] SharedKey subject(std::size_t side, const Identity& row) const;
  // Returns the key that tells a row from others with the same subject: its call site, or its
  // access.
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
