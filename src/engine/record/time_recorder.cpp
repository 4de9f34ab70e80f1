#include "engine/record/time_recorder.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>
#include <span>
#include <utility>

namespace eaves::engine {

void TimeRecorder::open(const Journal& journal, const std::string& path, Range room) {
  std::construct_at(this);
  journal_ = &journal;
  base_ = room.begin;
  if (!file_.open(path, room, 0, format::time_cells_offset + 4 * page_bytes)) journal.report_loss();
}

void TimeRecorder::start_sampling(int signal) {
  if (!timer_.create(signal)) header().lacks_timer = true;
  const std::int64_t used_ns = timer_.cpu_ns();
  recorded_ns_ = used_ns - std::exchange(carried_ns_, 0);
  add_moment({.ns = now_ns(CLOCK_MONOTONIC), .kind = capture::Moment::Kind::start});
  rate_.start_thread(used_ns);
  sampled_ = shared_ = timer_.paging();
  schedule();
}

void TimeRecorder::stop_sampling() {
  timer_.destroy();
  header().latest = {.ns = now_ns(CLOCK_MONOTONIC), .ticks = now_ticks()};
  (latest_ != nullptr ? latest_->cpu_ns : carried_ns_) += take_cpu_ns();
  latest_ = nullptr;
}

void TimeRecorder::schedule() {
  const std::int64_t used_ns = timer_.cpu_ns();
  delivery_ns_ = 0;
  timer_.set(used_ns, used_ns + rate_.next_period_ns(used_ns));
}

std::int64_t TimeRecorder::take_cpu_ns() {
  const std::int64_t used_ns = timer_.cpu_ns();
  return used_ns > recorded_ns_ ? used_ns - std::exchange(recorded_ns_, used_ns) : 0;
}

void TimeRecorder::sample(capture::ContextId context, Address instruction,
                          std::int64_t ProbeTime::*probe) {
  if (busy_) return;
  const std::int64_t cpu_ns = add_sample(context, instruction);
  if (probe != nullptr) latest_->probes.*probe += cpu_ns;
}

void TimeRecorder::sample_call(capture::ContextId context, Address instruction) {
  if (busy_) return;
  const std::int64_t cpu_ns = add_sample(context, instruction);
  latest_->kernel.call_ns += cpu_ns;
}

void TimeRecorder::sample_fault(capture::ContextId context, Address instruction) {
  if (busy_) return;
  const std::int64_t cpu_ns = add_sample(context, instruction);
  const CpuClock::Paging before = std::exchange(shared_, sampled_);
  const std::int64_t faults = std::max<std::int64_t>(sampled_.faults - before.faults, 1);
  const std::int64_t fresh = std::min(sampled_.peak_pages - before.peak_pages, faults);
  latest_->kernel +=
      {.fault_ns = cpu_ns, .refault_ns = cpu_ns * (faults - fresh) / faults, .faults = faults};
}

// Returns the CPU time that the sample stands for.
std::int64_t TimeRecorder::add_sample(capture::ContextId context, Address instruction) {
  capture::Time& time = *(latest_ = &cell(context, instruction));
  const std::int64_t all_ns = take_cpu_ns();
  const std::int64_t cpu_ns = std::max<std::int64_t>(all_ns - delivery_ns_, 0);
  header().own_ns += all_ns - cpu_ns;
  time.cpu_ns += cpu_ns;
  sampled_ = timer_.paging();
  time.last_ns = now_ns(CLOCK_MONOTONIC);
  if (time.samples++ == 0) time.first_ns = time.last_ns;
  rate_.add_sample(context, instruction);
  add_moment({time.last_ns, instruction, context, capture::Moment::Kind::running});
  return cpu_ns;
}

void TimeRecorder::sample_own() {
  header().own_ns += take_cpu_ns();
  latest_ = nullptr;
  // The faults since the last sample are taken to be the engine's, like the time.
  const CpuClock::Paging before = std::exchange(sampled_, timer_.paging());
  shared_.faults += sampled_.faults - before.faults;
  shared_.peak_pages += sampled_.peak_pages - before.peak_pages;
}

// The thread's timeline has a fixed size. When it is full, it keeps only where the thread was at
// each multiple of a gap, which is then at least doubled.
void TimeRecorder::add_moment(capture::Moment moment) {
  using Kind = capture::Moment::Kind;
  const std::span moments(pointer_to<capture::Moment>(base_ + sizeof(format::TimesHeader)),
                          format::most_moments);
  std::uint32_t& count = header().moments;
  std::int64_t seen_ns = header().latest.ns;
  const auto keep = [&](capture::Moment next) {
    const auto spans_multiple = [&](std::int64_t from, std::int64_t to) {
      return from / moment_gap_ns_ < to / moment_gap_ns_;
    };
    const std::int64_t blocked_at = next.ns - next.blocked_ns;
    owes_moment_ = spans_multiple(std::exchange(seen_ns, next.ns), blocked_at) || owes_moment_;
    const bool is_kept = next.kind == Kind::waiting ? spans_multiple(blocked_at, next.ns)
                                                    : std::exchange(owes_moment_, false);
    if (!is_kept && count != 0) return;
    if (next.kind == Kind::waiting && count != 0) {
      next.blocked_ns =
          std::max(next.blocked_ns, std::min(moment_gap_ns_, next.ns - moments[count - 1].ns));
    }
    moments[count++] = next;
  };
  if (count == moments.size()) {
    moment_gap_ns_ = static_cast<std::int64_t>(
        std::bit_ceil(word(1 + (moment.ns - moments.front().ns) / (std::ssize(moments) / 2))));
    count = 0;
    seen_ns = moments.front().ns;
    for (const capture::Moment& old : moments) keep(old);
  }
  moment.ticks = now_ticks();
  keep(moment);
  header().latest = moment;
}

void TimeRecorder::add_wait(capture::ContextId context, Address instruction, std::int64_t wait_ns) {
  busy_ = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  (latest_wait_ = &cell(context, instruction))->wait_ns += wait_ns;
  add_moment(
      {now_ns(CLOCK_MONOTONIC), instruction, context, capture::Moment::Kind::waiting, wait_ns});
  std::atomic_signal_fence(std::memory_order_seq_cst);
  busy_ = false;
}

void TimeRecorder::move_latest(capture::ContextId from, capture::ContextId to,
                               Address instruction) {
  if (busy_) return;
  busy_ = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  for (capture::Time** latest : {&latest_, &latest_wait_}) {
    capture::Time* const time = *latest;  // a tick may clear the pointer meanwhile
    if (time == nullptr || time->context != from) continue;
    capture::Time& moved = cell(to, instruction);
    moved += std::exchange(*time, {from, time->instruction});
    *latest = &moved;
  }
  auto* moments = pointer_to<capture::Moment>(base_ + sizeof(format::TimesHeader));
  if (const std::uint32_t count = header().moments;
      count != 0 && moments[count - 1].context == from) {
    moments[count - 1].instruction = instruction;
    moments[count - 1].context = to;
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  busy_ = false;
}

format::TimesHeader& TimeRecorder::header() const {
  return *pointer_to<format::TimesHeader>(base_);
}

capture::Time& TimeRecorder::cell(capture::ContextId context, Address instruction) {
  auto* cells = pointer_to<format::TimeCell>(base_ + format::time_cells_offset);
  std::uint32_t& bucket = buckets_[(instruction + context.index * Address{613}) % buckets_.size()];
  for (std::uint32_t link = bucket; link != 0; link = cells[link - 1].next) {
    capture::Time& time = cells[link - 1].time;
    if (time.context == context && time.instruction == instruction) return time;
  }
  format::TimeCell* added = cells + header().cells;
  if (!file_.grow_to(word(added + 1) - base_)) journal_->report_loss();
  *added = {{context, instruction}, bucket};
  bucket = static_cast<std::uint32_t>(++header().cells);
  return added->time;
}

}  // namespace eaves::engine
