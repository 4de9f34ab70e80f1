// Gives a counted run the times of a survey of the same program.
#pragma once

#include <string>
#include <vector>

#include "capture/launch.hpp"
#include "profile/profile.hpp"

namespace eaves::survey {

// Fails unless `survey` is a whole survey of this command, and its program and libraries are still
// the same builds. `name` is what the user called it.
void check_survey(const profile::Profile& survey, const std::string& name,
                  const std::vector<std::string>& command, const capture::Executable& program);

// Replaces all CPU times and the elapsed time of `run`. Their sum is then the survey's: what fits
// no context of the run goes beneath a root of its own.
void take_times(profile::Profile& run, const profile::Profile& survey);

}  // namespace eaves::survey
