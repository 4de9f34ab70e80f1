// The interactive page: one HTML file that holds its own script, style, font and data.
#pragma once

#include <cstdio>

#include "views/page/page_data.hpp"

namespace eaves::render {

// False in a build that had no Node.js to bundle it.
bool has_html();

// `data` is what views::page_data() made under `options`.
void write_html(const views::Table& data, const views::PageOptions& options, std::FILE* out);

}  // namespace eaves::render
