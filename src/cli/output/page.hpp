// Writes the interactive page and opens it, for `report`, `compare` and `run`.
#pragma once

#include <vector>

#include "cli/command.hpp"
#include "cli/output/output.hpp"
#include "cli/reading.hpp"
#include "cli/recording/destination.hpp"
#include "views/page/page_data.hpp"

namespace eaves::cli {

inline constexpr std::string_view no_html =
    "this build lacks the interactive page; install Node.js and npm, and configure and build again";

struct PageInput {
  store::Folder folder;
  Reading reading;
};

struct PageOutput {
  bool open = false;
  bool no_source = false;

  Options options();  // --open and --no-source

  // Whether the user asked for the page. Fails if that cannot be had.
  [[nodiscard]] bool is_wanted(const Output& output) const;

  // Writes the page of one result, or of two to compare. It goes to the output's file or to stdout;
  // where that is a terminal or the page is to be opened, to a temporary file.
  void write(const std::vector<PageInput>& inputs, views::PageOptions options,
             const Output& output) const;
};

Option open_option(bool& open);

// The model that the page shows with its functions folded into groups.
views::Model grouped_model(const profile::Profile& profile, isa::FlopRule rule);

// Leaves an abridged page in the result of a run, and says so in `report`. `model` has members. A
// failure becomes a note, as it is not the run's.
void add_run_page(views::Model& model, const views::Model& grouped, const Destination& destination,
                  views::Report& report);
// Opens that page, if there is one. A failure becomes a note.
void open_run_page(views::Report& report);

}  // namespace eaves::cli
