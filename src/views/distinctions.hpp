// Finds what tells rows apart that would look alike, because their names are the same or were cut.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace eaves::views {

using Words = std::vector<std::string>;

// For each name that could be cut to look like another, returns the few words in which it differs
// from those. A cut is assumed to keep the first and the last four bytes of the name without its
// scopes, template arguments and parameters. Where the words would be too many, a number such as
// "#3" stands in for them.
std::map<std::string, Words> distinctions(std::vector<std::string> names);

// Returns a short mark for each row, which is empty unless another row has the same `looks`.
// `identifiers` gives what may tell a row from such twins, the most telling first, and the same
// number of them for each row.
std::vector<std::string> tell_apart(const std::vector<std::string>& looks,
                                    const std::function<Words(std::size_t row)>& identifiers);

}  // namespace eaves::views
