// What is different about recording as one rank of an MPI job.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/recording/destination.hpp"
#include "cli/recording/record.hpp"
#include "launch/job.hpp"
#include "profile/profile.hpp"
#include "store/job_folder.hpp"

namespace eaves::cli {

inline store::JobMark mark_of(const launch::Job& job) { return {job.id, job.size}; }

// Fails with the command to type, if `command` would start its ranks beneath this one `eaves`.
void refuse_launcher(const std::vector<std::string>& command);

void describe_rank(const launch::Job& job, profile::Run& run);

// Whether, since this run began, another has taken its folder by force. `job` may be empty.
bool is_taken_over(const store::Folder& folder, const std::string& job);

// Call this once the rank is stored. The last rank to be stored prints the summary of the whole
// job.
void end_rank(const launch::Job& job, const Destination& destination, bool succeeded,
              const Recording& recording,
              const std::function<views::Report(const views::Model&)>& summarise);

}  // namespace eaves::cli
