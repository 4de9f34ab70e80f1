#include "engine/record/timesheet.hpp"

#include <atomic>
#include <utility>

namespace eaves::engine {
namespace {

// The kernel rounds this up to its own tick.
constexpr long sampling_period_ns = 1'000'000;

}  // namespace

void Timesheet::open(const Journal& journal, const std::string& path, Range room) {
  *this = {};
  journal_ = &journal;
  base_ = room.begin;
  if (!ledger_.open(path, room, 0, 4 * page_bytes)) journal.report_loss();
}

// A CPU-time timer fires only on the way back to user mode (Linux 5.10 and later), so it never
// interrupts a system call.
void Timesheet::start_sampling(int signal) {
  booked_ns_ = now_ns(CLOCK_THREAD_CPUTIME_ID) - std::exchange(carried_ns_, 0);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal;
  event.sigev_value.sival_ptr = this;
  event._sigev_un._tid = static_cast<pid_t>(system_call(SYS_gettid));
  if (failed(system_call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer_))) return;
  const itimerspec period{.it_interval = {0, sampling_period_ns}, .it_value = {0, 1}};
  system_call(SYS_timer_settime, timer_, 0, &period, nullptr);
}

void Timesheet::stop_sampling() {
  system_call(SYS_timer_delete, std::exchange(timer_, -1));
  carried_ns_ = take_cpu_ns();
}

bool Timesheet::is_tick(const siginfo_t& info) const {
  return info.si_code == SI_TIMER && info.si_value.sival_ptr == this;
}

std::int64_t Timesheet::take_cpu_ns() {
  const std::int64_t used_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
  return used_ns - std::exchange(booked_ns_, used_ns);
}

void Timesheet::sample(capture::ContextId context, Address instruction, int own_percent) {
  if (busy_) return;
  capture::Time& time = cell(context, instruction);
  const std::int64_t cpu_ns = take_cpu_ns();
  const std::int64_t own_ns = cpu_ns * own_percent / 100;
  header().own_ns += own_ns;
  time.cpu_ns += cpu_ns - own_ns;
  time.last_ns = now_ns(CLOCK_MONOTONIC);
  if (time.samples++ == 0) time.first_ns = time.last_ns;
}

void Timesheet::sample_own() { header().own_ns += take_cpu_ns(); }

void Timesheet::add_wait(capture::ContextId context, Address instruction, std::int64_t wait_ns) {
  busy_ = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  cell(context, instruction).wait_ns += wait_ns;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  busy_ = false;
}

format::TimesHeader& Timesheet::header() const { return *pointer_to<format::TimesHeader>(base_); }

capture::Time& Timesheet::cell(capture::ContextId context, Address instruction) {
  auto* cells = pointer_to<format::TimeCell>(base_ + sizeof(format::TimesHeader));
  std::uint32_t& chain = chains_[(instruction + context.index * Address{613}) % chains_.size()];
  for (std::uint32_t link = chain; link != 0; link = cells[link - 1].next) {
    capture::Time& time = cells[link - 1].time;
    if (time.context == context && time.instruction == instruction) return time;
  }
  format::TimeCell* added = cells + header().cells;
  if (!ledger_.grow_to(word(added + 1) - base_)) journal_->report_loss();
  *added = {{context, instruction}, chain};
  chain = static_cast<std::uint32_t>(++header().cells);
  return added->time;
}

}  // namespace eaves::engine
