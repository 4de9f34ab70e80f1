#include "survey/read_survey.hpp"

#include <fcntl.h>

#include <chrono>
#include <map>

#include "base/error.hpp"
#include "base/meanwhile.hpp"

namespace eaves::survey {
namespace {

// Unsampled time below both limits is the ordinary cost of starting and ending a process.
constexpr std::int64_t notable_ns = 50'000'000;
constexpr std::int64_t notable_percent = 5;

constexpr std::chrono::milliseconds first_pause{200};

using ThreadKey = std::pair<std::int32_t, std::uint32_t>;

std::vector<SampleStore::Cell> cells_of(const SampleStore& sample_store) {
  std::vector<SampleStore::Cell> cells;
  const std::size_t most = sample_store.size() / sizeof(SampleStore::Cell);
  for (const std::atomic<Ref>& chain : sample_store.header().cells) {
    for (auto* cell = sample_store.find<SampleStore::Cell>(chain);
         cell != nullptr && cells.size() < most;
         cell = sample_store.find<SampleStore::Cell>(cell->next)) {
      cells.push_back(*cell);
    }
  }
  std::ranges::sort(cells, {}, &SampleStore::Cell::context);
  return cells;
}

void add_row(profile::Profile& profile, const profile::StandIn& row, std::int64_t cpu_ns) {
  if (cpu_ns <= 0) return;
  if (profile.threads.empty()) profile.threads.add({});
  const profile::NodeId node = stand_in(profile, row);
  profile.tallies.push_back({.node = node, .thread = {0}, .cpu_ns = cpu_ns});
  if (row.kind != profile::Function::Kind::overhead) {
    profile.lines.push_back({.function = profile.nodes[node].function, .cpu_ns = cpu_ns});
  }
}

// Attributes the CPU time that the kernel reports for the program, but that no stack accounts for.
void add_the_rest(profile::Profile& profile, const SampleStore::Totals& totals) {
  std::int64_t rest_ns = totals.cpu_ns - totals.own_ns;
  for (const profile::Tally& tally : profile.tallies) rest_ns -= tally.cpu_ns;
  // The kernel divides a process's time between user and system only by its own ticks.
  const std::int64_t kernel_ns = totals.hides_kernel
                                     ? std::min(totals.kernel_ns.load(), std::max(rest_ns, 0L))
                                     : totals.kernel_ns.load();
  rest_ns -= kernel_ns;
  add_row(profile, profile::overhead_row, totals.own_ns);
  add_row(profile, {.name = "[kernel]", .module_kind = profile::Module::Kind::kernel}, kernel_ns);
  add_row(profile, {"[not sampled]"}, rest_ns);

  std::vector<std::string>& notes = profile.run.notes;
  if (rest_ns > notable_ns && rest_ns * 100 > totals.cpu_ns * notable_percent) {
    notes.push_back(fmt::format(
        "{}% of the time was not sampled. {}", rest_ns * 100 / totals.cpu_ns,
        totals.lost_samples > 0
            ? fmt::format("{} samples found no room.", totals.lost_samples.load())
        : totals.is_preloaded
            ? "perf_event is denied here, and the preloaded sampler misses static programs, those "
              "that clear their environment, and the start of each process."
            : "Threads and processes that live for a few milliseconds get few samples."));
  }
  if (totals.was_outlived) {
    notes.emplace_back("The program left processes running; they were sampled until it ended.");
  }
}

}  // namespace

profile::NodeId stand_in(profile::Profile& profile, const profile::StandIn& row) {
  for (const profile::NodeId id : profile.nodes.ids()) {
    const profile::Node& node = profile.nodes[id];
    if (!node.parent && profile.functions[node.function].name == row.name) return id;
  }
  const std::string name(row.name);
  const profile::ModuleId module = profile.modules.add({.path = name, .kind = row.module_kind});
  return profile.nodes.add(
      {.function = profile.functions.add({.name = name, .module = module, .kind = row.kind})});
}

Reading::Reading(const std::filesystem::path& path)
    : samples_(SampleStore::map(Descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC)).get())) {
  if (!samples_) fail_with_errno(fmt::format("cannot read {}", path.string()));
}

Reading::~Reading() {
  stop_following();
  samples_.unmap();
}

void Reading::follow() {
  follower_ = meanwhile([this, ended = ended_.get_future()] {
    for (auto pause = first_pause; ended.wait_for(pause) == std::future_status::timeout; pause *= 2)
      catch_up();
  });
}

void Reading::stop_following() {
  if (!follower_.valid()) return;
  ended_.set_value();
  std::exchange(follower_, {}).wait();
}

std::vector<SampleStore::Cell> Reading::catch_up() {
  std::vector<SampleStore::Cell> cells = cells_of(samples_);
  contexts_.add_modules();
  for (const SampleStore::Cell& cell : cells) contexts_.of(cell.context, cell.instruction);
  return cells;
}

profile::Profile Reading::finish(const ProfileBuilder& build) {
  stop_following();
  const std::vector<SampleStore::Cell> cells = catch_up();
  contexts_.adopt_workers();

  // The sample store's addresses are those in the files, so one Capture can hold all processes.
  std::map<ThreadKey, std::vector<capture::Time>> times;
  for (const SampleStore::Cell& cell : cells) {
    if (const capture::ContextId context = contexts_.of(cell.context, cell.instruction)) {
      times[{cell.pid, cell.thread}].push_back(
          {context, cell.instruction, cell.cpu_ns, 0, cell.samples, cell.first_ns, cell.last_ns});
    }
  }
  std::vector<ThreadKey> threads;
  threads.reserve(times.size());
  for (const auto& [thread, ignored] : times) threads.push_back(thread);
  capture_.threads = static_cast<std::uint32_t>(threads.size());
  const std::vector<capture::Transfer> transfers = contexts_.add_edges();
  capture_.counts_of = [&](std::uint32_t thread) {
    capture::ThreadCounts counts{.times = times[threads[thread]]};
    if (thread == 0) counts.transfers = transfers;
    return counts;
  };

  profile::Profile profile = build(capture_);
  profile.run.counted = false;
  for (profile::Thread& thread : profile.threads) {
    std::tie(thread.pid, thread.number) = threads[thread.number];
  }
  for (profile::Module& module : profile.modules) {
    if (module.build_id.empty() && module.kind == profile::Module::Kind::file) {
      module.build_id = fingerprint_of(module.path);
    }
  }
  add_the_rest(profile, samples_.header().totals);
  return profile;
}

}  // namespace eaves::survey
