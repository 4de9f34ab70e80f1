#include "machine/team.hpp"

#include <algorithm>
#include <array>
#include <barrier>
#include <ctime>
#include <future>
#include <utility>

#include "machine/fresh_pages.hpp"
#include "machine/host.hpp"
#include "machine/working_set.hpp"

namespace eaves::machine {
namespace {

using namespace std::chrono_literals;

// A trial fits a scheduler's time slice, and most of its windows fall between timer interrupts.
constexpr Clock::duration window = 500us;
constexpr int windows = 4;
// A thread reads the clock after each step, which takes some tens of microseconds.
constexpr std::uint64_t arithmetic_step_passes = 2000;
constexpr std::uint64_t sweep_step_bytes = 2 << 20;

std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// One thread's data and results, on cache lines of their own.
class alignas(128) Worker {
 public:
  explicit Worker(const WorkingSets& sets)
      : sets_(sets), pages_(std::ranges::max(sets, {}, &WorkingSet::bytes).bytes) {}

  // Pages come from the memory nearest the thread that first writes them. Zeros would be no good:
  // some CPUs skip the write-back of a line of them.
  void touch() { std::ranges::fill(pages_.data(), std::byte{0x3f}); }

  [[nodiscard]] bool can_run(const Trial& trial) const {
    return !trial.level || sets_[*trial.level].bytes >= Kernel::least_data_bytes;
  }

  void warm_up(const Trial& trial) {
    if (!trial.level) return;
    const std::uint64_t goal = walked_bytes_ + sets_[*trial.level].warm_up_bytes;
    while (walked_bytes_ < goal) step(trial);
  }

  // Each step's work is shared among the windows by the time that it spent in them.
  void run(const Trial& trial, Clock::time_point start) {
    work_.fill(0);
    const std::chrono::nanoseconds cpu_before = thread_cpu_time();
    for (Clock::duration begin = Clock::now() - start; begin < windows * window;) {
      const auto work = static_cast<double>(step(trial));
      const Clock::duration end = Clock::now() - start;
      for (int i = 0; i < windows; ++i) {
        const Clock::duration inside =
            std::min(end, (i + 1) * window) - std::max(begin, i * window);
        if (inside > 0ns) work_[i] += work * inside / (end - begin);
      }
      begin = end;
    }
    // Waking up and interrupts take far less than half of a trial, and another process more.
    was_displaced_ = Clock::now() - start - (thread_cpu_time() - cpu_before) > windows * window / 2;
  }

  [[nodiscard]] double work_in(int window_index) const { return work_[window_index]; }
  [[nodiscard]] bool was_displaced() const { return was_displaced_; }

 private:
  // Several passes over a small set, or one over the next slice of a large one. Returns its work.
  std::uint64_t step(const Trial& trial) {
    const Kernel& kernel = *trial.kernel;
    if (!trial.level) {
      kernel.run({}, arithmetic_step_passes);
      return arithmetic_step_passes * kernel.flop_per_pass();
    }
    const std::uint64_t set_bytes = sets_[*trial.level].bytes;
    const std::uint64_t slices = (set_bytes + sweep_step_bytes - 1) / sweep_step_bytes;
    const std::uint64_t bytes = set_bytes / slices & ~(Kernel::data_alignment - 1);
    const std::uint64_t passes = sweep_step_bytes / bytes;
    kernel.run(pages_.data().subspan(steps_[*trial.level]++ % slices * bytes, bytes), passes);
    walked_bytes_ += passes * bytes;
    return passes * kernel.bytes_per_pass(bytes);
  }

  WorkingSets sets_;
  FreshPages pages_;
  std::array<std::uint64_t, level_count> steps_{};
  std::uint64_t walked_bytes_ = 0;
  std::array<double, windows> work_{};
  bool was_displaced_ = false;
};

// What the workers do next. It changes only while all of them wait at a barrier.
class Schedule {
 public:
  Schedule(std::span<Trial> trials, std::span<const Worker> workers, Clock::time_point deadline)
      : trials_(trials), workers_(workers), deadline_(deadline) {
    choose();
  }

  [[nodiscard]] const Trial* trial() const { return trial_; }  // none at the end

  void finish_trial() {
    double best = 0;
    for (int i = 0; i < windows; ++i) {
      double work = 0;
      for (const Worker& worker : workers_) work += worker.work_in(i);
      best = std::max(best, work / (window / 1ns));
    }
    trial_->rates.push_back(best);
    trial_->displaced +=
        static_cast<double>(std::ranges::count_if(workers_, &Worker::was_displaced)) /
        static_cast<double>(workers_.size());
    choose();
  }

 private:
  void choose() {
    for (;;) {
      trial_ = &*std::ranges::min_element(trials_, {}, [](Trial& t) { return t.rates.size(); });
      if (!trial_->rates.empty() && Clock::now() >= deadline_) break;
      if (std::ranges::all_of(workers_, [&](const Worker& w) { return w.can_run(*trial_); }))
        return;
      trial_->rates.push_back(0);
    }
    trial_ = nullptr;
  }

  std::span<Trial> trials_;
  std::span<const Worker> workers_;
  Clock::time_point deadline_;
  Trial* trial_ = nullptr;
};

}  // namespace

void repeat_trials(std::span<Trial> trials, std::span<const Core> team, Clock::time_point deadline,
                   const std::function<void()>& tick) {
  std::vector<Worker> workers;
  workers.reserve(team.size());
  for (const auto& sets : working_sets(team, available_memory_bytes() / 2)) {
    workers.emplace_back(sets);
  }
  Schedule schedule(trials, workers, deadline);
  if (!schedule.trial()) return;

  Clock::time_point start;
  std::barrier warm(std::ssize(team), [&]() noexcept { start = Clock::now(); });
  std::barrier done(std::ssize(team), [&]() noexcept { schedule.finish_trial(); });
  const auto work = [&](std::size_t i, const std::shared_future<void>& all_started) {
    all_started.get();
    pin_to(team[i].cpu);
    workers[i].touch();
    while (const Trial* trial = schedule.trial()) {
      workers[i].warm_up(*trial);
      warm.arrive_and_wait();
      workers[i].run(*trial, start);
      done.arrive_and_wait();
    }
  };

  // If a thread cannot be made, the broken promise ends the others before they wait for it.
  std::vector<std::future<void>> threads;
  std::promise<void> all_started;
  const std::shared_future<void> signal = all_started.get_future();
  threads.reserve(team.size());
  for (std::size_t i = 0; i < team.size(); ++i) {
    threads.push_back(std::async(std::launch::async, work, i, signal));
  }
  all_started.set_value();
  while (threads.front().wait_for(100ms) != std::future_status::ready) tick();
}

}  // namespace eaves::machine
