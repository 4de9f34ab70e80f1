// Hands the page the outcome of a comparison, so that it only has to put rows side by side.
#pragma once

#include <memory>

#include "views/partners/partners.hpp"

namespace eaves::views {

// Adds to the rows of both tables a `pair`: a number from `next_pair` on, which partners share. B's
// rows also get `keys_within_noise` and `keys_not_comparable`, which are null where they are empty.
void add_pair_columns(Both<Table*> tables, const std::shared_ptr<const Partners>& partners,
                      std::int64_t& next_pair);

// Adds to the contexts of both trees a `site`: a number that calls from paired places share. With
// it, the sums of contexts under closed groups line up as well.
void add_site_columns(Both<Table*> trees, const Partners& partners);

}  // namespace eaves::views
