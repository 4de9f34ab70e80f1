#include "engine/record/cpu_timer.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/kernel.hpp"
#include "engine/core/kernel_features.hpp"

namespace eaves::engine {
namespace {

constexpr std::int64_t ns_per_second = 1'000'000'000;
// Stopping the timer for one call in this much CPU time costs about 1%.
constexpr std::int64_t ns_per_cheap_call = 250'000;
// A short burst of calls is no reason to give up the precise timer.
constexpr std::int64_t most_pauses = 8;
// A signal that comes at most this early is accepted, to save setting the timer again.
constexpr std::int64_t tolerance_ns = 10'000;
// A signal takes about 20 µs on a virtual machine. One that is later than this had to wait for the
// kernel's work or for the CPU.
constexpr std::int64_t longest_delivery_ns = 30'000;

// A time of 0 stops the timer.
void expire_at(int timer, std::int64_t ns) {
  const itimerspec once{.it_value = {ns / ns_per_second, ns % ns_per_second}};
  system_call(SYS_timer_settime, timer, TIMER_ABSTIME, &once, nullptr);
}

}  // namespace

int CpuTimer::create_on(clockid_t clock) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal_;
  event.sigev_value.sival_ptr = this;
  event._sigev_un._tid = static_cast<pid_t>(system_call(SYS_gettid));
  int timer = -1;
  return failed(system_call(SYS_timer_create, clock, &event, &timer)) ? -1 : timer;
}

bool CpuTimer::create(int signal) {
  clock_ = {};
  signal_ = signal;
  cpu_timer_ = -1;  // a forked child inherits no timers
  state_ = State::off;
  is_in_call_ = false;
  set_ns_ = calls_ = 0;
  wall_timer_ = create_on(CLOCK_MONOTONIC);
  return wall_timer_ >= 0;
}

void CpuTimer::destroy() {
  state_ = State::off;
  for (int* timer : {&wall_timer_, &cpu_timer_})
    if (*timer >= 0) system_call(SYS_timer_delete, std::exchange(*timer, -1));
}

void CpuTimer::set(std::int64_t now_ns, std::int64_t deadline_ns) {
  makes_many_calls_ = std::exchange(calls_, 0) > 1 + (now_ns - set_ns_) / ns_per_cheap_call;
  set_ns_ = now_ns;
  deadline_ns_ = deadline_ns;
  if (wall_timer_ >= 0) arm(now_ns);
}

void CpuTimer::arm(std::int64_t now_ns) {
  if (makes_many_calls_ && cpu_timer_ < 0 && kernel_features.defers_cpu_timers)
    cpu_timer_ = create_on(CLOCK_THREAD_CPUTIME_ID);
  if ((makes_many_calls_ || is_in_call_) && cpu_timer_ >= 0) {
    state_ = State::on_cpu_clock;
    return expire_at(cpu_timer_, deadline_ns_);
  }
  state_ = State::on_wall_clock;
  wall_deadline_ns_ = engine::now_ns(CLOCK_MONOTONIC) + deadline_ns_ - now_ns;
  expire_at(wall_timer_, wall_deadline_ns_);
}

bool CpuTimer::has_expired() {
  if (state_ == State::off || (is_in_call_ && state_ == State::on_wall_clock)) return false;
  const std::int64_t now = cpu_ns();
  if (state_ == State::on_cpu_clock || now + tolerance_ns >= deadline_ns_) return true;
  arm(now);
  return false;
}

std::int64_t CpuTimer::delivery_ns() const {
  if (state_ != State::on_wall_clock) return 0;
  const std::int64_t late_ns = now_ns(CLOCK_MONOTONIC) - wall_deadline_ns_;
  return late_ns <= longest_delivery_ns ? std::max<std::int64_t>(late_ns, 0) : 0;
}

// A signal that is already pending arrives while the timer is being stopped, and so cannot
// interrupt the program's call.
void CpuTimer::begin_call() {
  ++calls_;
  is_in_call_ = true;
  if (state_ == State::on_wall_clock) expire_at(wall_timer_, 0);
}

bool CpuTimer::end_call() {
  const bool is_stopped = state_ == State::on_wall_clock;
  is_in_call_ = false;
  if (!is_stopped) return false;
  const std::int64_t now = cpu_ns();
  if (now >= deadline_ns_) return true;
  makes_many_calls_ = calls_ >= most_pauses;
  arm(now);
  return false;
}

}  // namespace eaves::engine
