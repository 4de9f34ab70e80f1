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

// All that answer to `name`, the heaviest first. It is a row's name, with or without parameters; a
// loop's FILE:LINE; an id; or, failing those, a name without its scopes or template arguments.
// A function also answers to its aliases, and a library's loop to the user's line that leads to it.
// Fails with the nearest names.
std::vector<CodeId> codes_named(const Model& model, std::string_view name);

// Which rows `--of name` selects: those named, and the loops of a named function. Without a name,
// all that ran.
std::vector<CodeId> codes_within(const Model& model, std::string_view name);

// What to give --of to select `code`.
std::string handle_of(const Model& model, CodeId code);

// Text leaves out lighter rows unless it is asked for them. Any row with a FLOP has this weight.
inline constexpr double notable_weight = 1e-4;

// A row's importance: the greatest share that it has of the program's time, FLOPs or instructions.
double weight_of(const Model& model, const Cost& cost);

// The order of rows: by time, then by FLOPs, then by instructions.
bool is_hotter(const Cost& a, const Cost& b);

}  // namespace eaves::views
