#include "views/page/pairs.hpp"

#include <map>

#include "views/compare/compared_column.hpp"

namespace eaves::views {

void add_pair_columns(Both<Table*> tables, const std::shared_ptr<const Partners>& partners,
                      std::int64_t& next_pair) {
  const auto paired =
      std::make_shared<const PairedTables>(pair_tables({*tables[0], *tables[1]}, partners));
  for (const std::size_t side : {0, 1}) {
    std::vector<const Pair*> of_row(tables[side]->size);
    for (const Pair& pair : paired->pairs) {
      if (const auto row = pair.rows[side]) of_row[*row] = &pair;
    }
    const TableOf<const Pair*> pairs(std::move(of_row));
    tables[side]->columns.push_back({"pair", pairs.each([paired, next_pair](const Pair* pair) {
                                       return next_pair + static_cast<std::int64_t>(pair->id);
                                     })});
    if (side == 0) continue;
    for (const auto& [key, test] :
         {std::pair("keys_within_noise", &ComparedColumn::within_noise),
          std::pair("keys_not_comparable", &ComparedColumn::is_incomparable)}) {
      tables[side]->columns.push_back(
          {key, pairs.each([columns = columns_of(paired), test = test](const Pair* pair) {
             std::vector<std::string> keys = keys_where(columns, *pair, test);
             return keys.empty() ? Cell() : Cell(std::move(keys));
           })});
    }
  }
  next_pair += std::ssize(paired->pairs);
}

void add_site_columns(Both<Table*> trees, const Partners& partners) {
  std::map<SharedKey, std::int64_t> numbers;
  for (const std::size_t side : {0, 1}) {
    Table& tree = *trees[side];
    std::vector<std::int64_t> sites;
    for (std::size_t row = 0; row < tree.size; ++row) {
      const SharedKey site = partners.site(side, tree.identity(row));
      sites.push_back(numbers.try_emplace(site, std::ssize(numbers)).first->second);
    }
    tree.columns.push_back({"site", TableOf(std::move(sites)).each(std::identity{})});
  }
}

}  // namespace eaves::views
