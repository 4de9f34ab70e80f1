// Every row of a report, for programs. Rows are streamed, and the output is always valid UTF-8.
#pragma once

#include <cstdio>

#include "views/report.hpp"

namespace eaves::render {

// {"view": ..., "complete": ..., "notes": [...], "rows": [...]}, with "op" for a comparison.
void write_json(const views::Report& report, std::FILE* out);

// RFC 4180 with LF line ends. Null is an empty field, and a list is JSON. Text that a spreadsheet
// would run as a formula gets an apostrophe in front.
void write_csv(const views::Table& table, std::FILE* out);

}  // namespace eaves::render
