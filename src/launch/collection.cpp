#include "launch/collection.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <thread>

#include "base/debug_places.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "binary/kept_files.hpp"
#include "capture/capture.hpp"
#include "capture/format.hpp"
#include "collect/build_profile.hpp"
#include "collect/events/event_collector.hpp"
#include "survey/sampling.hpp"

namespace eaves::launch {
namespace {

namespace fs = std::filesystem;

// These files lie beside the engine's captures, and hold what only the launcher knows.
constexpr const char* captures_name = "captures";
constexpr const char* samples_name = "samples";  // of a survey, which has no captures
constexpr const char* start_name = "start";  // date, clock and host; then each word of the command
constexpr const char* only_name = "only";    // the names given to --only
constexpr const char* events_name = "events";      // their budget, and the name of their clock
constexpr const char* revision_name = "revision";  // of the captures' format
constexpr const char* end_name = "end";            // wait status and clock

std::int64_t monotonic_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string find_part(const char* name) {
  const fs::path home = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& folder : {home, home.parent_path() / "libexec/eaves"}) {
    const fs::path part = folder / name;
    if (access(part.c_str(), F_OK) == 0) return part;
  }
  fail("cannot find {} in {} or in ../libexec/eaves; install Eaves again", name, home.string());
}

std::uint32_t setting(const char* name, std::uint32_t otherwise) {
  const std::string_view text = environment_variable(name);
  if (text.empty()) return otherwise;
  if (const auto value = parse_number<std::uint32_t>(text)) return *value;
  fail("{} must be a whole number, not '{}'", name, text);
}

capture::Settings settings_for(const fs::path& captures, bool keeps_all_contexts) {
  capture::Settings settings{.engine = find_part("eaves-engine"), .folder = captures};
  if (keeps_all_contexts) settings.max_contexts = 8'000'000;  // a process has counters for no more
  settings.max_contexts = setting("EAVES_MAX_CONTEXTS", settings.max_contexts);
  settings.context_budget = setting("EAVES_CONTEXT_BUDGET", settings.context_budget);
  settings.kept_depth = setting("EAVES_KEPT_DEPTH", settings.kept_depth);
  settings.hot_threshold = setting("EAVES_HOT_THRESHOLD", settings.hot_threshold);
  settings.cache_kib = setting("EAVES_CACHE_KIB", settings.cache_kib);
  if (keeps_all_contexts) settings.context_budget = 0;
  settings.force_far = setting("EAVES_FORCE_FAR", 0) != 0;
  settings.as_oldest_kernel = setting("EAVES_OLDEST_KERNEL", 0) != 0;
  if (std::popcount(settings.hot_threshold) > 1) {
    fail("EAVES_HOT_THRESHOLD must be a power of two, or 0 for never");
  }
  return settings;
}

std::vector<std::string> own_environment() {
  std::vector<std::string> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    variables.emplace_back(*variable);
  }
  return variables;
}

void write_words(std::ostream& file, const std::vector<std::string>& words,
                 const fs::path& folder) {
  for (const std::string& word : words) file << word << '\0';
  if (!file.flush()) fail_with_errno(fmt::format("cannot write to {}", folder.string()));
}

void write_start(const fs::path& folder, const std::vector<std::string>& command) {
  utsname system{};
  uname(&system);
  std::ofstream file(folder / start_name);
  file << std::time(nullptr) << ' ' << monotonic_ns() << ' ' << system.nodename << '\0';
  write_words(file, command, folder);
}

// The ranks of one machine share a time-stamp counter, if the kernel has found that its cores do.
std::string clock_name() {
  utsname system{};
  uname(&system);
  const bool is_shared =
      file_text("/sys/devices/system/clocksource/clocksource0/current_clocksource") == "tsc\n";
  const std::string machine = system.nodename + file_text("/proc/sys/kernel/random/boot_id");
  return fmt::format("{:x}-{}", std::hash<std::string>{}(machine), is_shared ? 0 : getpid());
}

// Returns the clock at the start.
std::int64_t read_start(const fs::path& folder, profile::Run& run) {
  std::ifstream file(folder / start_name);
  std::int64_t start_ns = 0;
  std::getline(file >> run.started >> start_ns >> std::ws, run.host, '\0');
  for (std::string word; std::getline(file, word, '\0');) run.command.push_back(word);
  return start_ns;
}

void read_end(const fs::path& folder, std::int64_t start_ns, profile::Run& run) {
  int status = 0;
  std::int64_t end_ns = 0;
  if (!(std::ifstream(folder / end_name) >> status >> end_ns)) {
    run.notes.emplace_back("Eaves was killed while the program ran; this is what it had counted.");
    return;
  }
  run.elapsed_ns = end_ns - start_ns;
  run.complete = WIFEXITED(status);
  run.exit_code = run.complete ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  if (!run.complete) {
    run.notes.push_back(fmt::format("The program was ended by signal {} ({}).", WTERMSIG(status),
                                    strsignal(WTERMSIG(status))));
  }
}

// Helpers such as Open MPI's orted end a moment after the program, and are worth that wait.
std::vector<std::int32_t> lasting_processes(const fs::path& captures) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  while (true) {
    std::vector<std::int32_t> live = capture::live_processes(captures);
    if (live.empty() || std::chrono::steady_clock::now() > deadline) return live;
    std::this_thread::sleep_for(5ms);
  }
}

// Page faults would be a third of the cost of a large profile. So from here on, freed memory is
// kept for reuse by any thread, and the heap lies on huge pages where the kernel has them.
void prepare_heap() {
  constexpr std::size_t size = 512 << 20;
  constexpr std::uintptr_t page = 4096;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_TRIM_THRESHOLD, -1);
  void* block = std::malloc(size);
  if (block == nullptr) return;
  madvise(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(block) / page * page), size,
          MADV_HUGEPAGE);
  std::free(block);
}

}  // namespace

Collection Collection::create(const fs::path& link) {
  return Collection(CaptureFolder::create(link));
}

Collection Collection::reopen(const fs::path& link) {
  Collection collection(CaptureFolder::take_over(link));
  collection.worth_keeping_ = true;
  return collection;
}

Collection Collection::visit(const fs::path& link) {
  Collection collection(CaptureFolder::visit(link));
  collection.is_visit_ = true;
  return collection;
}

Collection::~Collection() {
  if (!worth_keeping_) discard();
}

void Collection::select(bool start_paused, const std::vector<std::string>& only) {
  start_paused_ = start_paused;
  if (only.empty()) return;
  keep_all_contexts();  // a cold call could not be told to lie beneath one of these
  std::ofstream file(folder_.path() / only_name);
  write_words(file, only, folder_.path());
}

int Collection::run(const Program& program, const capture::Tracing& tracing) {
  const fs::path captures = folder_.path() / captures_name;
  capture::Settings settings = settings_for(captures, keeps_all_contexts_ || tracing.exact);
  settings.server = files_->listen(captures, settings.engine);
  settings.zone.paused = start_paused_;
  settings.tracing = tracing;
  settings.tracing.finds_dependences = setting("EAVES_DEPENDENCES", 1) != 0;
  settings.event_bytes = event_bytes_;
  std::ofstream(folder_.path() / events_name) << event_bytes_ << ' ' << clock_name();
  settings.python_frames = python_frames_;
  // --access follows strides for each call apart. The engine knows only the system's debug folder.
  settings.shares_contexts =
      (tracing.caches.empty() || tracing.is_light) && std::getenv(debug_path_variable) == nullptr;
  std::ofstream(folder_.path() / revision_name) << capture::format::revision;
  if (mkdir(captures.c_str(), S_IRWXU) != 0) {
    fail_with_errno(fmt::format("cannot make {}", captures.string()));
  }
  const Command command{
      settings.engine, program.executable.arguments,
      capture::engine_environment(settings, program.executable, own_environment())};
  return launch(program, command, [&] { files_->start(); });
}

int Collection::survey(const Program& program) {
  const capture::Executable& executable = program.executable;
  survey::Sampling sampling(folder_.path() / samples_name, executable,
                            [] { return find_part("eaves-sampler.so"); });
  // The kernel puts a script's interpreter in front by itself.
  const Command command{executable.name,
                        executable.name == executable.elf ? executable.arguments : program.command,
                        sampling.environment(own_environment())};
  reading_ = std::make_unique<survey::Reading>(folder_.path() / samples_name);
  const int status = launch(program, command, [&] {
    sampling.begin();
    reading_->follow();
  });
  sampling.end();
  return status;
}

int Collection::launch(const Program& program, const Command& command,
                       const std::function<void()>& started) {
  // Made now, so that there is room for the answer even if the captures take all that is left.
  std::ofstream(folder_.path() / end_name) << ' ';
  write_start(folder_.path(), program.command);
  std::error_code gone;
  binary::keep_file(fs::canonical(program.executable.elf, gone), true);
  files_->hold_files_in(folder_.path());

  worth_keeping_ = folder_.is_linked();
  const auto abandoned = [&] {
    if (!worth_keeping_) discard();
  };
  const int status = supervise(command, abandoned, [&] {
    started();
    when_started_();
  });
  const std::int64_t end_ns = monotonic_ns();
  files_->stop();
  if (files_->has_removed_files()) recover_removed_files();
  std::fstream(folder_.path() / end_name) << status << ' ' << end_ns << '\n';
  return status;
}

// The program has cleared the folder that the captures were in, but we still have them open.
void Collection::recover_removed_files() {
  CaptureFolder removed = std::exchange(folder_, CaptureFolder::create({}));
  files_->link_files(removed.path(), folder_.path());
  removed.remove();
  worth_keeping_ = false;
  has_lost_files_ = !files_->holds_all();
}

void Collection::check_revision() const {
  int revision = 0;
  std::ifstream(folder_.path() / revision_name) >> revision;
  if (revision != capture::format::revision && fs::exists(folder_.path() / captures_name)) {
    fail("the run was cut short under another version of Eaves; report it once with that version");
  }
}

profile::Profile Collection::read() {
  prepare_heap();
  const bool is_survey = fs::exists(folder_.path() / samples_name);
  profile::Run run;
  const std::int64_t start_ns = read_start(folder_.path(), run);
  if (is_visit_)
    run.elapsed_ns = monotonic_ns() - start_ns;
  else
    read_end(folder_.path(), start_ns, run);
  if (has_lost_files_) {
    run.complete = false;
    run.notes.emplace_back(
        "The counts of later processes are missing: the program removed Eaves' files, and "
        "'ulimit -Hn' was too low to keep them all open.");
  }

  const fs::path captures = folder_.path() / captures_name;
  std::vector<collect::ImageReader> images;
  if (fs::is_directory(captures)) {
    const std::int64_t before_ns = monotonic_ns();
    const std::vector<std::int32_t> live =
        is_visit_ ? std::vector<std::int32_t>{} : lasting_processes(captures);
    lingering_ = std::chrono::nanoseconds(monotonic_ns() - before_ns);
    if (!live.empty()) {
      run.complete = false;
      run.notes.push_back(fmt::format(
          "The program left {} process{} running (pid {}{}); what runs from now on is not counted.",
          live.size(), live.size() > 1 ? "es" : "", live.front(), live.size() > 1 ? ", ..." : ""));
    }
    for (const fs::path& journal : capture::journals_in(captures)) {
      images.emplace_back([this, journal] {
        capture::Capture capture = capture::read_capture(journal);
        if (is_visit_) capture.ending = capture::Ending::exited;  // so that no note says otherwise
        return capture;
      });
    }
  }
  if (images.empty() && !is_survey) {
    run.complete = false;
    run.notes.emplace_back("The program did not get as far as its first instruction.");
  }

  const std::vector<std::string> only = split(file_text(folder_.path() / only_name), '\0');
  const auto build_survey = [&](const capture::Capture& capture) {
    return collect::build_profile(run, {[&] { return capture; }}, {});
  };
  if (is_survey && !reading_)
    reading_ = std::make_unique<survey::Reading>(folder_.path() / samples_name);
  collect::EventRequest events;
  if (!is_visit_)
    std::ifstream(folder_.path() / events_name) >> events.budget_bytes >> events.clock;
  profile::Profile profile = is_survey
                                 ? reading_->finish(build_survey)
                                 : collect::build_profile(std::move(run), images, only, &events);
  events_ = std::move(events.bytes);
  if (profile.run.exit_code < 0) {
    for (const profile::Tally& tally : profile.tallies) {
      profile.run.elapsed_ns = std::max(profile.run.elapsed_ns, tally.last_ns - start_ns);
    }
  }
  return profile;
}

std::optional<capture::MpiWorld> Collection::mpi_world() const {
  const fs::path captures = folder_.path() / captures_name;
  return fs::is_directory(captures) ? capture::mpi_world_in(captures) : std::nullopt;
}

void Collection::discard() { folder_.remove(); }

}  // namespace eaves::launch
