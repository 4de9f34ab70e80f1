// What the commands that run a program share: the result folder, the collection and its storing.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/options/access.hpp"
#include "cli/options/selecting.hpp"
#include "store/folder.hpp"
#include "views/merge/merger.hpp"
#include "views/report.hpp"

namespace eaves::cli {

struct Recording {
  std::vector<std::string> command;
  std::string result;  // the folder that the user named, if any
  bool force = false;
  std::string flop_rule = "standard";
  std::string contexts = "auto";
  bool no_python_frames = false;
  std::string time_from;  // a survey
  std::string event_budget = "0";
  std::vector<std::string> source_path;
  Selecting selecting;

  AccessOptions access;

  bool always_stored = false;  // also without a name
  bool with_roofs = false;
  bool with_experiments = false;
  bool with_page = false;
  bool open = false;  // that page
  bool is_survey = false;

  Options options();

  // Runs the program, stores its result and prints what `summarise` makes of it. Returns the
  // program's exit status, or dies of the signal that killed it.
  int run(const std::function<views::Report(const views::Model&)>& summarise) const;
};

// Stores what the `eaves` of `rank` left when it was killed. Fails, saying why, if it cannot.
void finish_collection(const store::Folder& folder, std::uint32_t rank, std::uint32_t world_size);

// Stores what the program of `rank`, which is still running, has done so far (snapshots.hpp).
void store_snapshot(const store::Folder& folder, std::uint32_t rank);

}  // namespace eaves::cli
