// Finds the functions and loops that the user names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "views/model/model.hpp"

namespace eaves::views {

// The `id` of a bottom-up row, such as "F12" or "L3", and of a top-down row, such as "C45".
std::string id_of(const Model& model, CodeId code);
std::string id_of(ContextId context);

// Returns the functions and loops that match `name`, the heaviest first. The name may be a row's
// name, with or without parameters, a loop's FILE:LINE, or an id. Failing those, it may lack scopes
// or template arguments. A function also matches its aliases, and a library's loop matches the
// user's line that leads to it. Without a match, this fails and suggests the nearest names.
std::vector<CodeId> codes_named(const Model& model, std::string_view name);

// Which rows `--of name` selects: those named, and the loops of a named function. Without a name,
// all that ran.
std::vector<CodeId> codes_within(const Model& model, std::string_view name);

// Returns an argument for --of that selects `code`.
std::string handle_of(const Model& model, CodeId code);

// Text leaves out lighter rows unless it is asked for them. Any row with a FLOP has this weight.
inline constexpr double notable_weight = 1e-4;

// A row's importance: the greatest share that it has of the program's time, FLOPs or instructions.
double weight_of(const Model& model, const Cost& cost);

// The order of rows: by time, then by FLOPs, then by instructions.
bool is_hotter(const Cost& a, const Cost& b);
std::vector<CodeId> hottest_self_first(const Model& model, std::vector<CodeId> codes);

}  // namespace eaves::views
