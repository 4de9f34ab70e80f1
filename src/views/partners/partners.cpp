#include "views/partners/partners.hpp"

#include <bit>

#include "views/compare/reshaped.hpp"
#include "views/partners/access_partners.hpp"

namespace eaves::views {

Partners::Partners(const Models& models, const std::vector<Rename>& renames)
    : models_(models),
      codes_(pair_functions(models, renames)),
      places_(models, codes_),
      source_keys_(pair_loops(models, places_, codes_)),
      reshaped_(reshaped_dots(models, source_keys_)),
      accesses_(pair_accesses(models, places_, source_keys_)) {}

SharedKey Partners::subject(std::size_t side, const Identity& row) const {
  return row.access ? source_keys_[side][row.code] : codes_.key(side, row.code);
}

SharedKey Partners::site(std::size_t side, const Identity& row) const {
  if (row.context) return places_.call_site(side, row.context);
  if (!row.access) return 0;
  // An access without a partner is told apart by its address, which no other key equals.
  const auto found = accesses_.find(row.access);
  return found != accesses_.end() ? found->second
                                  : std::bit_cast<SharedKey>(row.access) | only_in_b;
}

bool Partners::is_comparable(CodeId in_a, Covers covers) const {
  if (!in_a) return true;
  const bool is_of_dot =
      covers == Covers::dot || (covers == Covers::self && model(0)[in_a].is_loop());
  return !is_of_dot || !reshaped_.contains(source_keys_[0][in_a]);
}

}  // namespace eaves::views
