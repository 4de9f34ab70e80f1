// Gathers all that the interactive page shows, as one row of nested tables. web/src/data/report.ts
// reads them.
//
// The tables keep the keys of the views. In place of names and places, a row has `code`: the number
// in the `id` of its function or loop, which the table `codes` describes once.
//
// The page picks rows, adds them up and applies an operation to two numbers. All else is decided
// here: partners and noise (pairs.hpp), imbalance (processes.hpp) and callers (groups.hpp).
#pragma once

#include <span>
#include <string>
#include <vector>

#include "views/model/grouping.hpp"
#include "views/model/model.hpp"
#include "views/partners/function_partners.hpp"
#include "views/table.hpp"

namespace eaves::views {

// One result, merged twice and with members, so that the page can open and close groups by choosing
// rows.
struct PageResult {
  std::string name;
  Grouping grouping;  // with which the page opens
  Model& ungrouped;
  const Model& grouped;   // by every_group(grouping)
  std::string processes;  // "node" or "all", if the page opens with these joined
};

// The user's groups and the major ones, all closed.
Grouping every_group(Grouping grouping);

// A page of this size opens in a second or two. That of a run is smaller, as the run waits for it.
inline constexpr EventNeeds page_events{EventNeeds::Use::always, 400'000};
inline constexpr EventNeeds abridged_page_events{EventNeeds::Use::always, 20'000};

struct PageOptions {
  bool abridged = false;  // keep only what is heavy, as a run must not wait for its page
  bool with_source = true;
  std::string view;       // to open at
  std::string of;         // to select
  std::string operation;  // of a comparison
  std::vector<Rename> renames;
};

// Takes one result, or A and B. The models must outlive the table. Their source text is cleared
// unless the options ask for it.
Table page_data(std::span<const PageResult> results, const PageOptions& options);

}  // namespace eaves::views
