#include "cli/recording/rank.hpp"

#include <unistd.h>

#include <algorithm>
#include <random>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/output/output.hpp"
#include "cli/reading.hpp"
#include "cli/recording/busy.hpp"
#include "cli/recording/experiments.hpp"
#include "store/result_file.hpp"
#include "views/model/rates.hpp"
#include "views/units.hpp"

namespace eaves::cli {
namespace {

bool is_world_of(const launch::Job& job, const std::optional<capture::MpiWorld>& world) {
  return world && (job.size != 0 ? std::cmp_equal(job.size, world->size)
                                 : std::cmp_less(job.rank, world->size));
}

}  // namespace

void refuse_launcher(const std::vector<std::string>& command) {
  if (!launch::is_launcher(command)) return;
  std::vector<std::string> own = split(file_text("/proc/self/cmdline"), '\0');
  own.resize(own.size() - std::min(own.size(), command.size()));
  if (own.empty() || own.back() != "--") own.emplace_back("--");
  fail("each rank needs an eaves of its own, so the launcher comes first; type: {}",
       views::shell_command(launch::before_each_program(command, own)));
}

std::optional<launch::Job> job_to_join(bool has_named_result) {
  std::optional<launch::Job> job = launch::this_job();
  if (!job || job->is_identified) return job;
  job->is_identified = has_named_result;
  if (!has_named_result) job->id = fmt::format("{:08x}{:08x}", std::random_device()(), job->rank);
  return job;
}

void describe_rank(const std::optional<launch::Job>& job,
                   const std::optional<capture::MpiWorld>& world, profile::Run& run) {
  if (!job) {
    if (world && world->size > 1) {
      run.notes.push_back(fmt::format(
          "This is only rank {} of {}, since Eaves saw no launcher that it knows. To get one "
          "result for the job, set EAVES_RANK in each rank to its number, and give -o.",
          world->rank, world->size));
    }
    return;
  }
  run.job = job->id;
  run.rank = job->rank;
  run.world_size = std::max(job->size, job->rank + 1);
  run.cpus = sysconf(_SC_NPROCESSORS_ONLN);  // a launcher binds each rank to a part of them
  if (is_world_of(*job, world)) {
    run.rank = world->rank;
    run.world_size = world->size;
  } else if (world) {
    run.notes.push_back(fmt::format(
        "MPI_COMM_WORLD had {}, which is not the job that the launcher started; ranks are numbered "
        "here as the launcher's tasks. The launcher may not be one for this MPI.",
        views::counted(world->size, "rank")));
  }
  if (!job->is_identified) {
    run.notes.emplace_back(
        "The launcher gives nothing that tells this job from another, so each rank has a result of "
        "its own. To get one for the job, name it with -o.");
  }
}

bool is_taken_over(const store::Folder& folder, const std::string& job) {
  if (const std::optional<store::JobMark> mark = store::job_in(folder)) return mark->id != job;
  const std::vector<std::uint32_t> stored = folder.stored_ranks();
  if (stored.empty()) return !job.empty() && !folder.pending_ranks().empty();
  try {
    return store::read_profile(folder.file(stored.front()), store::Detail::run).run.job != job;
  } catch (const Error&) {
    return false;
  }
}

void end_rank(const launch::Job& job, const std::optional<capture::MpiWorld>& world,
              const Destination& destination, bool succeeded, const Recording& recording,
              const std::function<views::Report(const views::Model&)>& summarise) {
  const store::Folder& folder = destination.result();
  // Once MPI has run to its end, every rank that has an `eaves` has been here. The locks
  // are tested too, for a file system without links.
  const bool all_have_arrived = (!job.is_identified || (is_world_of(job, world) && succeeded)) &&
                                destination.working().pending_ranks().empty() &&
                                folder.running_ranks().empty();
  store::JobMark mark = mark_of(job);
  if (is_world_of(job, world)) mark.size = world->size;
  if (!store::leave_as_last(destination.working(), mark, all_have_arrived)) {
    // When a rank fails, the launcher may kill the others before any of them is the last. And if
    // no other is running, those that are missing may have no `eaves`.
    const bool is_alone = destination.working().pending_ranks().empty() &&
                          store::job_in(destination.working()).has_value();
    if ((job.rank == 0 && !succeeded) || is_alone)
      tell({.next_purpose = "once the job has ended", .next = report_command_line(folder, {})});
    return;
  }
  if (recording.with_experiments) {
    const Busy timing("timing copies of hot loops");
    add_experiments_to_job(destination.working(), is_world_of(job, world) ? world->rank : job.rank);
  }
  destination.publish();
  const views::Model model =
      Reading{.flop_rule = recording.flop_rule}.load(folder, views::view_named("summary"));
  Busy busy("summing the job");
  views::Report report = summarise(model);
  busy.end();
  if (recording.with_roofs && views::roofs_over(model, model.timing).empty()) {
    report.notes.emplace_back(
        "Roofs are not measured while a job runs. Call `eaves roofs` once on an idle node of this "
        "kind; reports of this result will then have them.");
  }
  if (job.is_identified && folder.stored_ranks().size() < model.run.world_size) {
    report.notes.emplace_back("The ranks that are missing did not run under this Eaves.");
  }
  if (recording.open) {
    report.notes.emplace_back(
        "A job opens no browser, as its last rank may be on any node; the command below does.");
  }
  report.next = report_command_line(folder, report.next);
  if (recording.with_page)
    report.page = views::shell_command(report_command_line(folder, {"--open"}));
  tell(report);
}

}  // namespace eaves::cli
