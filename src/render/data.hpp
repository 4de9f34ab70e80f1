// Writes every row of a report as CSV or JSON. Rows are streamed, and the output is always valid
// UTF-8.
#pragma once

#include <cstdio>
#include <string>

#include "views/report.hpp"

namespace eaves::render {

// {"view": ..., "complete": ..., "notes": [...], "rows": [...]}, with "op" and
// "differences" for a comparison, and "gate" if it has limits.
void write_json(const views::Report& report, std::FILE* out);

// RFC 4180 with LF line ends. Null is an empty field, and a list is JSON. Text that a spreadsheet
// would run as a formula gets an apostrophe in front.
void write_csv(const views::Table& table, std::FILE* out);

// Compact JSON for the page, as web/src/data/unpack.ts reads it: {"table": ..., "strings": [...]}.
// A table is a list of columns, each with its cells, and a text is its quoted index in `strings`.
std::string columnar_json(const views::Table& table);

}  // namespace eaves::render
