// `eaves run --time-from SURVEY`.
#pragma once

#include <optional>
#include <string>

#include "cli/command.hpp"
#include "launch/job.hpp"
#include "launch/program.hpp"
#include "profile/profile.hpp"

namespace eaves::cli {

Option time_from_option(std::string& survey);

class TimeFrom {
 public:
  // Reads this rank's survey, unless `name` is empty, and fails if it does not fit the program.
  // `result` is where the run is to be stored.
  TimeFrom(const std::string& name, const launch::Program& program,
           const std::optional<launch::Job>& job, const std::string& result);

  void give_times(profile::Profile& run) const;

 private:
  std::string name_;
  std::optional<profile::Profile> survey_;
};

}  // namespace eaves::cli
