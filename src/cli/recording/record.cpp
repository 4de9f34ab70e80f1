#include "cli/recording/record.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <optional>

#include "base/error.hpp"
#include "base/meanwhile.hpp"
#include "cli/options/event_budget.hpp"
#include "cli/options/source_path.hpp"
#include "cli/options/time_from.hpp"
#include "cli/output/output.hpp"
#include "cli/output/page.hpp"
#include "cli/reading.hpp"
#include "cli/recording/busy.hpp"
#include "cli/recording/delays.hpp"
#include "cli/recording/destination.hpp"
#include "cli/recording/rank.hpp"
#include "cli/recording/snapshots.hpp"
#include "collect/source/excerpts.hpp"
#include "experiment/experiments.hpp"
#include "launch/collection.hpp"
#include "machine/constant_cache.hpp"
#include "machine/host.hpp"
#include "machine/roof_cache.hpp"
#include "render/html.hpp"
#include "store/result_file.hpp"
#include "survey/sampling.hpp"

namespace eaves::cli {
namespace {

using launch::Collection;

std::uint32_t usable_cpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 0;
}

// Other ranks would spoil a measurement, and a rank may be bound to a part of the machine.
std::vector<machine::Roof> roofs_for_run(const machine::Machine& host,
                                         const std::optional<launch::Job>& job) {
  if (job) {
    std::vector<machine::Roof> roofs = machine::cached_roofs_of_kind(host.kind);
    if (job->size != 1 || machine::most_threads(roofs) > host.cores) return roofs;
  }
  return machine::obtain_roofs(host,
                               {.progress = progress_bar("measuring this machine's roofs, once")});
}

// A shell tells a program that was interrupted from one that exited with 130, and stops its script.
int pass_on(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  const rlimit no_core{};  // ours would replace the program's
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  return 128 + signal;
}

// The counts matter more, so a result that has no room for its events is stored without them.
void store_events(const Collection& collection, profile::Run& run, const store::Folder& folder) {
  std::signal(SIGXFSZ, SIG_IGN);
  std::error_code ignored;
  std::filesystem::create_directories(folder.path(), ignored);
  try {
    folder.write_events(run.rank, collection.events());
  } catch (const Error& error) {
    run.notes.push_back(fmt::format("Events are missing: {}.", error.what()));
  }
}

void store_profile(const profile::Profile& profile, const store::Folder& folder) {
  std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on file size is an error like a full disk
  std::error_code ignored;
  std::filesystem::create_directories(folder.path(), ignored);  // the program may have removed it
  store::write_profile(profile, folder.file(profile.run.rank));
  folder.remove_snapshot(profile.run.rank);
}

// Reads a collection that another `eaves` has begun as `rank`.
profile::Profile read_as_rank(Collection& collection, const store::Folder& folder,
                              std::uint32_t rank, std::uint32_t world_size) {
  profile::Profile profile = collection.read();
  profile.run.rank = rank;
  if (const std::optional<store::JobMark> job = store::job_in(folder))
    describe_rank(launch::Job{job->id, rank, job->size}, collection.mpi_world(), profile.run);
  profile.run.world_size = std::max(profile.run.world_size, world_size);
  profile.machine = machine::this_machine();
  if (!profile.run.job.empty()) profile.machine.cores = machine::unbound_cores();
  profile.roofs = machine::cached_roofs(profile.machine);
  return profile;
}

}  // namespace

Options Recording::options() {
  const Options of_counting{{"--contexts",
                             "WHICH",
                             "Keep all call paths, or sum the cold ones of a large program",
                             &contexts,
                             {"auto", "all"}},
                            {"--no-python-frames", "",
                             "Show CPython's C functions in place of Python's", &no_python_frames}};
  return Options{
             {"-o,--output", "RESULT",
              always_stored ? "The result folder (default: PROGRAM.eaves, numbered if that exists)"
                            : "Also store a result, in this folder",
              &result},
             {"--force", "", "Replace RESULT if it exists", &force},
             flop_rule_option(flop_rule),
             source_path_option(source_path)} +
         selecting.options() + (is_survey ? Options{} : of_counting);
}

int Recording::run(const std::function<views::Report(const views::Model&)>& summarise) const {
  Delays delays;
  capture::Tracing tracing = access.settings();
  const std::uint64_t event_bytes = event_budget_bytes(event_budget);
  const launch::Program program = launch::find_program(command);
  refuse_launcher(command);
  access.confine(tracing, program);
  check_source_path(source_path);
  const std::optional<launch::Job> job = job_to_join(!result.empty());
  const std::uint32_t rank = job ? job->rank : 0;
  if (is_survey) survey::check_can_sample(program.executable);
  if (!time_from.empty() && !selecting.arguments().empty())
    fail("a survey times the whole run, so --time-from cannot go with --only or --start-paused");
  const TimeFrom surveyed(time_from, program, job, result);
  Snapshots snapshots;
  std::optional<Destination> destination;
  if (always_stored || !result.empty()) destination.emplace(result, force, command.front(), job);
  const store::Folder* const folder = destination ? &destination->working() : nullptr;

  const machine::Machine host = machine::this_machine();
  const Delays::Clock::time_point before_roofs = Delays::Clock::now();
  std::vector<machine::Roof> roofs =
      with_roofs ? roofs_for_run(host, job) : std::vector<machine::Roof>{};
  const machine::Constants constants = job && job->size != 1
                                           ? machine::cached_constants(host.kind)
                                           : machine::obtain_constants(host, roofs);
  access.fit_last_level(tracing, constants);
  delays.roofs = Delays::Clock::now() - before_roofs;

  Collection collection = Collection::create(folder ? folder->pending_link(rank) : "");
  collection.select(selecting.start_paused, selecting.only);
  if (folder) collection.when_started([&] { snapshots.start(*folder, rank); });
  // A survey sees only C functions.
  if (no_python_frames || !time_from.empty()) collection.hide_python_frames();
  if (contexts == "all") collection.keep_all_contexts();
  collection.allow_events(event_bytes);
  const int wait_status = is_survey ? collection.survey(program) : collection.run(program, tracing);
  snapshots.stop();

  Busy busy(is_survey ? "collecting the samples" : "collecting the counts");
  profile::Profile profile = collection.read();
  delays.program = std::chrono::nanoseconds(profile.run.elapsed_ns);
  delays.lingering = collection.lingering();
  surveyed.give_times(profile);
  if (!source_path.empty()) collect::add_source(profile, source_path);
  profile.run.cpus = usable_cpus();
  profile.machine = host;
  if (job) profile.machine.cores = machine::unbound_cores();
  profile.roofs = std::move(roofs);
  profile.constants = constants;
  const std::optional<capture::MpiWorld> world = collection.mpi_world();
  describe_rank(job, world, profile.run);
  const std::optional<Error> no_such_loop = access.narrow(profile, tracing);
  if (folder && is_taken_over(*folder, profile.run.job)) {
    collection.discard();
    fail("another run has replaced {} meanwhile, so this one is not stored",
         destination->result().path().string());
  }
  if (folder) store_events(collection, profile.run, *folder);
  if (with_experiments && (!job || (job->size == 1 && !folder)))
    experiment::run_experiments(profile);
  if (job && folder) {
    store_profile(profile, *folder);
    collection.discard();
    destination->release();
    profile = {};
    busy.end();
    end_rank(*job, world, *destination, wait_status == 0, *this, [&](const views::Model& model) {
      views::Report report = summarise(model);
      if (always_stored) delays.add_to(report, model.run.elapsed_ns);
      return report;
    });
    return pass_on(wait_status);
  }
  auto stored = meanwhile([&] {
    if (folder) store_profile(profile, *folder);
    collection.discard();
  });
  const isa::FlopRule rule = flop_rule_named(flop_rule);
  views::Merger merger({.flop_rule = rule,
                        .members = with_page ? views::Members::automatic : views::Members::none,
                        .events = with_page ? views::abridged_page_events : views::EventNeeds{}});
  merger.add(profile, folder ? folder->events(profile.run.rank) : "");
  views::Model model = std::move(merger).finish();
  views::Report report = summarise(model);
  if (job && job->size != 1)
    report.notes.push_back(fmt::format("This is rank {} alone; with -o, the job is summed.", rank));
  if (folder) {
    report.next = report_command_line(destination->result(), report.next);
    const bool has_page = with_page && render::has_html();
    if (has_page) add_run_page(model, grouped_model(profile, rule), *destination, report);
    if (!has_page && open) report.notes.emplace_back(no_html);
  } else {
    report.next_purpose = "functions, loops and the roofline";
    report.next = selecting.arguments();
    report.next.insert(report.next.begin(), {"eaves", "run"});
    report.next.emplace_back("--");
    report.next.insert(report.next.end(), command.begin(), command.end());
  }
  std::optional<Error> not_stored;
  try {
    stored.get();
    if (destination) destination->publish();
  } catch (const Error& error) {
    not_stored = error;
    if (destination && destination->replaces()) report.page.clear();
  }
  destination.reset();
  if (open) open_run_page(report);
  busy.end();
  if (always_stored) delays.add_to(report, model.run.elapsed_ns);
  tell(report);
  if (not_stored && !collection.is_kept()) throw Error(*not_stored);
  if (not_stored)
    fail("{}; the run is kept, and `eaves report` stores it once that is mended",
         not_stored->what());
  if (no_such_loop) throw Error(*no_such_loop);
  // Exits here, because returning would first free a large tree piece by piece.
  std::exit(pass_on(wait_status));
}

void finish_collection(const store::Folder& folder, std::uint32_t rank, std::uint32_t world_size) {
  // The `eaves` may have been killed between storing and discarding. But MPI may number the ranks
  // otherwise than the launcher, so only the captures tell which file is theirs.
  const auto is_stored = [&](std::uint32_t number) {
    return access(folder.file(number).c_str(), F_OK) == 0;
  };
  std::optional<Collection> collection;
  try {
    collection.emplace(Collection::reopen(folder.pending_link(rank)));
    collection->check_revision();
  } catch (const Error&) {
    if (!is_stored(rank)) throw;
    collection.reset();
    return abandon(folder, rank);
  }
  profile::Profile profile = read_as_rank(*collection, folder, rank, world_size);
  if (!is_stored(profile.run.rank)) {
    store_events(*collection, profile.run, folder);
    store_profile(profile, folder);
  }
  collection->discard();
}

void store_snapshot(const store::Folder& folder, std::uint32_t rank) {
  Collection collection = Collection::visit(folder.pending_link(rank));
  profile::Profile profile = read_as_rank(collection, folder, rank, 1);
  profile.run.notes.emplace_back(
      "The run was cut short, and this is its last snapshot. That was taken while the program ran, "
      "so the counts are approximate.");
  store::write_profile(profile, folder.snapshot(profile.run.rank));
}

}  // namespace eaves::cli
