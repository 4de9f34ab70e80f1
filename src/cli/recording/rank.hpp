// What is different about recording as one rank of an MPI job.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "capture/capture.hpp"
#include "cli/recording/destination.hpp"
#include "cli/recording/record.hpp"
#include "launch/job.hpp"
#include "profile/profile.hpp"
#include "store/job_folder.hpp"

namespace eaves::cli {

inline store::JobMark mark_of(const launch::Job& job) { return {job.id, job.size}; }

// Fails with the command to type, if `command` would start its ranks beneath this one `eaves`.
void refuse_launcher(const std::vector<std::string>& command);

// The job of this process. Without a named result, a rank whose job cannot be told from another
// counts as a job of its own.
std::optional<launch::Job> job_to_join(bool has_named_result);

// Sets the run's job, rank and size. MPI's word on the last two outranks the launcher's, unless the
// two speak of different jobs; a note then says so.
void describe_rank(const std::optional<launch::Job>& job,
                   const std::optional<capture::MpiWorld>& world, profile::Run& run);

// Whether, since this run began, another has taken its folder by force. `job` may be empty.
bool is_taken_over(const store::Folder& folder, const std::string& job);

// Call this once the rank is stored. The last rank to be stored prints the summary of the whole
// job.
void end_rank(const launch::Job& job, const std::optional<capture::MpiWorld>& world,
              const Destination& destination, bool succeeded, const Recording& recording,
              const std::function<views::Report(const views::Model&)>& summarise);

}  // namespace eaves::cli
