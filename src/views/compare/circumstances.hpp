// What ran on each side of a comparison, and in which ways the two runs were not alike.
#pragma once

#include <string>
#include <vector>

#include "views/partners/sides.hpp"
#include "views/report.hpp"

namespace eaves::views {

// Returns one sentence for each difference in the commands, the machines or the exit statuses.
std::vector<std::string> differences_between(const Models& models);

// The head of a comparison's report. `names` are those of the results.
Facts circumstances(const Models& models, const Both<std::string>& names);

}  // namespace eaves::views
