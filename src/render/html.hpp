// The interactive page: one HTML file that holds its own script, style, font and data.
#pragma once

#include <cstdio>

#include "views/table.hpp"

namespace eaves::render {

// False in a build that had no Node.js to bundle it.
bool has_html();

// `data` is from views::page_data().
void write_html(const views::Table& data, bool is_comparison, std::FILE* out);

}  // namespace eaves::render
