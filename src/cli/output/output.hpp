// Where a report goes and in which format, and what Eaves says beside it.
#pragma once

#include <string>

#include "cli/command.hpp"
#include "machine/measure.hpp"
#include "views/report.hpp"

namespace eaves::cli {

struct Output {
  std::string format;        // empty: what the file's name suggests, or else text
  std::string file;          // empty: stdout
  bool offers_html = false;  // which the command writes through a PageOutput
  bool offers_markdown = false;

  Options options();  // --format and -o

  // From `format`, or else the extension of `file`; may be empty.
  [[nodiscard]] std::string chosen_format() const;

  // `report.next` is a whole command here.
  void write(const views::Report& report) const;
};

// Writes to stderr, as the program owns stdout. A stderr that is closed or broken is no failure.
void tell(const views::Report& report);

// Draws a bar on stderr if that is a terminal, and otherwise says once what is going on.
machine::Progress progress_bar(std::string activity);

}  // namespace eaves::cli
