#include "cli/options/time_from.hpp"

#include "base/error.hpp"
#include "store/folder.hpp"
#include "store/result_file.hpp"
#include "survey/time_from.hpp"

namespace eaves::cli {

Option time_from_option(std::string& survey) {
  return {"--time-from", "SURVEY", "Take the times from this result of `eaves survey`", &survey};
}

TimeFrom::TimeFrom(const std::string& name, const launch::Program& program,
                   const std::optional<launch::Job>& job, const std::string& result)
    : name_(name) {
  if (name.empty()) return;
  const store::Folder folder = store::Folder::open(name);
  std::error_code ignored;
  if (std::filesystem::equivalent(folder.path(), result, ignored)) {
    fail("the run would replace the survey in {}; give -o another name", result);
  }
  const std::filesystem::path file = folder.file(job ? job->rank : 0);
  if (!std::filesystem::exists(file)) {
    fail("{} holds no finished survey{}", name, job ? fmt::format(" of rank {}", job->rank) : "");
  }
  survey_ = store::read_profile(file);
  // Not every launcher tells the size of the job.
  if (const std::uint32_t ranks = job ? job->size : 1;
      ranks != 0 && ranks != survey_->run.world_size) {
    fail("{} is a survey of {} ranks, not {}; survey this job", name, survey_->run.world_size,
         ranks);
  }
  survey::check_survey(*survey_, name, program.command, program.executable);
}

void TimeFrom::give_times(profile::Profile& run) const {
  if (!survey_) return;
  if (!run.run.complete) {
    run.run.notes.push_back(fmt::format(
        "The counts are incomplete, so the times are this run's, not those of {}.", name_));
    return;
  }
  if (!run.run.omissions.empty()) {
    run.run.notes.push_back(fmt::format(
        "A survey sees no pauses, so the times are this run's, not those of {}.", name_));
    return;
  }
  survey::take_times(run, *survey_);
  run.run.timed = true;  // also after --access=exact
  run.run.notes.push_back(fmt::format("The times are those of the survey {}.", name_));
}

}  // namespace eaves::cli
