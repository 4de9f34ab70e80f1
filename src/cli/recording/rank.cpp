#include "cli/recording/rank.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/output/output.hpp"
#include "cli/reading.hpp"
#include "store/result_file.hpp"
#include "views/model/rates.hpp"
#include "views/units.hpp"

namespace eaves::cli {

void refuse_launcher(const std::vector<std::string>& command) {
  if (!launch::is_launcher(command)) return;
  std::vector<std::string> own = split(file_text("/proc/self/cmdline"), '\0');
  own.resize(own.size() - std::min(own.size(), command.size()));
  if (own.empty() || own.back() != "--") own.emplace_back("--");
  fail("each rank needs an eaves of its own, so the launcher comes first; type: {}",
       views::shell_command(launch::before_each_program(command, own)));
}

void describe_rank(const launch::Job& job, profile::Run& run) {
  run.job = job.id;
  run.rank = job.rank;
  run.world_size = std::max(job.size, job.rank + 1);
  run.cpus = sysconf(_SC_NPROCESSORS_ONLN);  // a launcher binds each rank to a part of them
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

void end_rank(const launch::Job& job, const Destination& destination, bool succeeded,
              const Recording& recording,
              const std::function<views::Report(const views::Model&)>& summarise) {
  const store::Folder& folder = destination.result();
  if (!store::leave_as_last(destination.working(), mark_of(job))) {
    // When a rank fails, the launcher may kill the others before any of them is the last.
    if (job.rank == 0 && (!succeeded || job.size == 0))
      tell({.next_purpose = "once the job has ended", .next = report_command_line(folder, {})});
    return;
  }
  destination.publish();
  const views::Model model =
      Reading{.flop_rule = recording.flop_rule}.load(folder, views::view_named("summary"));
  views::Report report = summarise(model);
  if (recording.with_roofs && views::roofs_over(model, model.timing).empty()) {
    report.notes.emplace_back(
        "Roofs are not measured while a job runs. Call `eaves roofs` once on an idle node of this "
        "kind; reports of this result will then have them.");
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
