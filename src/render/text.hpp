// Prints a report for people. No line is wider than the terminal, except a command that is meant to
// be copied.
#pragma once

#include <string>

#include "render/terminal.hpp"
#include "views/report.hpp"

namespace eaves::render {

// `report.next` is a whole command here.
std::string text(const views::Report& report, const Terminal& terminal);

// Prints only the notes, which say what makes the report incomplete or doubtful.
std::string notes_text(const views::Report& report, const Terminal& terminal);

// Formats a cell, without the sign of its Mark.
std::string cell_text(const views::Cell& cell, const views::Column& column);
std::string table_text(const views::Table& table, const Terminal& terminal);
std::string chart_text(const views::Chart& chart, const Terminal& terminal);

}  // namespace eaves::render
