// From a result folder to a Model, under the options that say how to read it.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "store/folder.hpp"
#include "views/model/grouping.hpp"
#include "views/model/model.hpp"
#include "views/reports/view.hpp"

namespace eaves::cli {

struct Reading {
  std::string flop_rule = "standard";
  std::string group = "all";
  std::vector<std::string> group_rules;
  std::vector<std::string> opened_groups;
  std::string processes;
  std::string ranks;
  std::vector<std::string> source_path;

  Options options();

  // The options that differ from their defaults, for the next command to carry on.
  [[nodiscard]] std::vector<std::string> arguments() const;

  [[nodiscard]] views::Grouping grouping() const;

  // Reads what `view` needs, a few ranks at a time. A rank that is missing or damaged makes the
  // Model incomplete; this fails only if no rank can be read.
  [[nodiscard]] views::Model load(const store::Folder& folder, const views::View& view) const;
};

struct Load {
  Reading reading;
  store::Folder folder;
  views::View view;
};

// Does what Reading::load does for each, on a thread of its own.
std::vector<views::Model> load_together(const std::vector<Load>& loads);

// --view. With `to_compare`, a shell offers only the views that can be compared.
Option view_option(std::string& view, std::string help, bool to_compare = false);

Option flop_rule_option(std::string& rule);
isa::FlopRule flop_rule_named(const std::string& rule);

// `eaves report FOLDER` and then `options`.
std::vector<std::string> report_command_line(const store::Folder& folder,
                                             const std::vector<std::string>& options);

// A folder as an argument that cannot be taken for an option.
std::string as_argument(const store::Folder& folder);

// NAME and VALUE of an option's NAME=VALUE, of which `form` is the description.
std::pair<std::string, std::string> split_assignment(const std::string& text,
                                                     std::string_view form);

}  // namespace eaves::cli
