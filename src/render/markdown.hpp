// A comparison as GitHub-flavoured Markdown, for a comment on a pull request.
//
// Names, commands and notes come from the user's program, so they are written as code. There they
// cannot become markup, a link or a mention.
#pragma once

#include <string>

#include "views/report.hpp"

namespace eaves::render {

// It has the rows that text would show, and no charts.
std::string markdown(const views::Report& report);

}  // namespace eaves::render
