#include "cli/recording/snapshots.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>

#include "base/error.hpp"
#include "base/spawn.hpp"
#include "base/text.hpp"
#include "cli/recording/record.hpp"

namespace eaves::cli {
namespace {

constexpr const char* snapshot_variable = "EAVES_SNAPSHOT_SECONDS";
constexpr double usual_snapshot_seconds = 60;
// A kill then loses at most about a tenth of a long run, which writes 50 snapshots in 24 hours.
constexpr double snapshot_share_of_run = 0.1;
// The writer shares the program's cores, and takes at most 0.5% of them.
constexpr double pause_per_snapshot_time = 200;

double shortest_snapshot_seconds() {
  constexpr double year = 365 * 24 * 3600;
  const std::string_view text = environment_variable(snapshot_variable);
  const std::optional<double> seconds =
      text.empty() ? usual_snapshot_seconds : parse_number<double>(text);
  if (seconds && *seconds >= 0) return std::min(*seconds, year);
  fail("{} must be a number of seconds, or 0 for never, not '{}'", snapshot_variable, text);
}

}  // namespace

void write_snapshot(std::span<const std::string> words) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const auto rank = words.size() == 3 ? parse_number<std::uint32_t>(words[2]) : std::nullopt;
  if (!rank || parse_number<pid_t>(words[0]) != getppid())
    fail("{} is for Eaves' own use", snapshot_option);
  store_snapshot(store::Folder(words[1]), *rank);
}

Snapshots::Snapshots()
    : shortest_interval_(shortest_snapshot_seconds()),
      is_interval_fixed_(!environment_variable(snapshot_variable).empty()) {}

void Snapshots::start(const store::Folder& folder, std::uint32_t rank) {
  command_ = {"eaves", std::string(snapshot_option), std::to_string(getpid()), folder.path(),
              std::to_string(rank)};
  try {
    if (shortest_interval_.count() > 0) thread_ = std::thread([this] { repeat(); });
  } catch (const std::system_error&) {
    // The limit on processes is reached. The run itself does not need this thread.
  }
}

void Snapshots::stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
    if (writer_ > 0) kill(writer_, SIGKILL);
  }
  stopped_.notify_one();
  thread_.join();
}

void Snapshots::repeat() {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  std::unique_lock lock(mutex_);
  for (Seconds pause = shortest_interval_;
       !stopped_.wait_for(lock, pause, [&] { return is_stopped_; });) {
    const Clock::time_point before = Clock::now();
    take(lock);
    if (is_interval_fixed_) continue;
    pause = std::max<Seconds>({shortest_interval_, snapshot_share_of_run * (before - start),
                               pause_per_snapshot_time * (Clock::now() - before)});
  }
}

void Snapshots::take(std::unique_lock<std::mutex>& lock) {
  // A writer that fails stays silent. The last snapshot remains, and a lasting problem is reported
  // at the end of the run.
  const pid_t writer = spawn("/proc/self/exe", command_, {.error = Streams::none});
  if (writer < 0) return;
  // The writer is reaped only under the lock, so that stop() cannot signal a reused process id.
  writer_ = writer;
  lock.unlock();
  siginfo_t ended{};
  waitid(P_PID, writer, &ended, WEXITED | WNOWAIT);
  lock.lock();
  writer_ = 0;
  waitpid(writer, nullptr, 0);
}

}  // namespace eaves::cli
