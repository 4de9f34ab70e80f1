#include "experiment/experiments.hpp"

#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <ctime>
#include <memory>

#include "base/ratio.hpp"
#include "experiment/timings.hpp"
#include "profile/probe_share.hpp"

namespace eaves::experiment {
namespace {

// The child may use this much CPU time, and this share of the program's elapsed time on top.
constexpr double least_budget_s = 0.01;
constexpr double budget_share = 0.02;
constexpr suseconds_t deadline_us = 900'000;
// A run with less CPU time has too few samples for any account.
constexpr std::int64_t least_cpu_ns = 10'000'000;

// An array that a child process fills for its parent.
template <typename T>
std::shared_ptr<T[]> shared_array(std::size_t count) {
  const std::size_t bytes = count * sizeof(T);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return {};
  return {static_cast<T*>(memory), [bytes](T* array) { munmap(array, bytes); }};
}

// The kernel ends the child at the deadline, so a copy that never returns costs only itself.
void set_deadline() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_UNBLOCK, &all, nullptr);
  std::signal(SIGALRM, SIG_DFL);
  const itimerval timer{.it_value = {.tv_usec = deadline_us}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

struct Outcome {
  Timings::PerInstruction ns;
  bool is_done;
};

void time_nests(const profile::Profile& profile, const HotCode& code,
                const std::vector<Nest>& nests, Outcome* outcomes, bool* is_on_chain) {
  const double budget_s =
      least_budget_s + budget_share * static_cast<double>(profile.run.elapsed_ns) / 1e9;
  const Arena arena;
  catch_faults();
  for (std::size_t i = 0; i < nests.size() && ratio(std::clock(), CLOCKS_PER_SEC) < budget_s; ++i) {
    const std::optional<Timings> timings = time_copies(code.path_through(nests[i]), arena, profile);
    if (!timings) continue;
    for (const profile::Disassembly* row : timings->chain)
      is_on_chain[row - profile.disassembly.data()] = true;
    outcomes[i].ns = timings->ns;
    std::atomic_signal_fence(std::memory_order_release);
    outcomes[i].is_done = true;
  }
}

// The rows of a nest overlap in the processor, so they share its times as they share its samples.
void add_experiments(const HotCode& code, const Nest& nest, const Timings::PerInstruction& ns,
                     profile::Profile& profile) {
  struct Sums {
    std::int64_t instructions = 0;
    std::int64_t cpu_ns = 0;
  };
  std::map<std::pair<profile::FunctionId, profile::LoopId>, Sums> rows;
  for (const profile::BlockId block : nest.blocks) {
    for (const profile::Disassembly* row : code.code_of(block)) {
      Sums& sums = rows[{row->loop ? profile.loops[row->loop].function : row->function, row->loop}];
      sums.instructions += row->executions;
      sums.cpu_ns += profile::program_ns(*row);
    }
  }
  for (const auto& [row, sums] : rows) {
    const double weight = static_cast<double>(nest.instructions) * ratio(sums.cpu_ns, nest.cpu_ns);
    for (std::size_t variant = 0; variant < ns.size(); ++variant) {
      if (ns[variant] == 0) continue;
      profile.experiments.push_back({row.first, row.second,
                                     static_cast<profile::Experiment::Variant>(variant),
                                     sums.instructions, std::llround(weight * ns[variant])});
    }
  }
}

}  // namespace

void run_experiments(profile::Profile& profile) {
  const HotCode code(profile);
  std::vector<Nest> nests = code.nests();
  std::erase_if(nests, [&](const Nest& nest) {
    return profile.functions[code.code_of(nest.start).front()->function].is_mpi;
  });
  std::int64_t cpu_ns = 0;
  for (const Nest& nest : nests) cpu_ns += nest.cpu_ns;
  if (cpu_ns < least_cpu_ns) return;

  const auto outcomes = shared_array<Outcome>(nests.size());
  const auto is_on_chain = shared_array<bool>(profile.disassembly.size());
  const pid_t child = outcomes && is_on_chain ? fork() : -1;
  if (child < 0) return;
  if (child == 0) {
    set_deadline();
    try {
      time_nests(profile, code, nests, outcomes.get(), is_on_chain.get());
    } catch (const std::exception&) {
      _exit(1);
    }
    _exit(0);
  }
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  for (std::ptrdiff_t i = 0; i < std::ssize(nests); ++i) {
    if (outcomes[i].is_done) add_experiments(code, nests[i], outcomes[i].ns, profile);
  }
  for (std::ptrdiff_t i = 0; i < std::ssize(profile.disassembly); ++i)
    profile.disassembly[i].is_on_chain = is_on_chain[i];
}

}  // namespace eaves::experiment
