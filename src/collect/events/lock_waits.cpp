// Estimates the waits for locks that were taken too often to be followed.
//
// A time sample inside the call that takes a lock stands for waiting. The sample that is nearest to
// it in time, of those that another thread had in a critical section of that lock, stands for the
// holder.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/search.hpp"
#include "capture/counter_map.hpp"
#include "collect/events/critical_sections.hpp"
#include "collect/events/thread_record.hpp"
#include "x86/spinning.hpp"

namespace eaves::collect {
namespace {

using capture::ContextId;

// What it takes to get a free lock, which is no waiting. libgomp needs one atomic instruction,
// which takes up to 20 cycles, and libomp about a hundred other instructions too.
double free_lock_ns(const capture::Capture& capture, ContextId context) {
  const capture::ModuleId module = capture.routines[capture.contexts[context].routine].module;
  return module && capture.modules[module].path.find("libgomp") != std::string::npos ? 6 : 20;
}

// A thread that spins, sleeps or yields is waiting. Handing a lock over takes at most this many
// times as long again. So a thread that only fetches free locks from other cores has not waited.
constexpr double most_per_spinning = 9;

struct Span {
  std::int64_t begin;
  std::int64_t end;
};
// The times that one sample stands for, in order. There is at least one.
using Spans = std::vector<Span>;

struct Holder {
  std::int64_t ticks = 0;
  std::int32_t thread = no_peer;
  std::uint32_t place = 0;
};

// What one thread did in one context that takes a lock.
struct Taking {
  std::int64_t calls = 0;
  std::vector<Spans> spinning;  // the samples at a `pause` instruction or in a system call
  std::vector<Spans> others;
};

double time_of(const std::vector<Spans>& samples) {
  std::int64_t time = 0;
  for (const Spans& spans : samples)
    for (const auto [begin, end] : spans) time += end - begin;
  return static_cast<double>(time);
}

struct Lock {
  std::map<std::pair<std::int32_t, ContextId>, Taking> takings;  // by thread and context
  std::vector<Holder> holders;
};

// Calls visit(moment, spans) for each moment that lies outside the thread's events. A blocked
// time belongs to its own moment, and all other time to the next sample. A long blocked time comes
// in parts, as if it had been sampled, since a holder can do several things meanwhile.
template <typename Visit>
void divide_time(const ThreadRecord& thread, double ns_per_tick, Visit visit) {
  constexpr std::int64_t most_parts = 64;
  const std::int64_t least_part = std::llround(1e6 / ns_per_tick);
  Spans unsampled;
  std::int64_t time = thread.begin;
  const auto run_until = [&](std::int64_t end) {
    if (end > time) unsampled.push_back({std::exchange(time, end), end});
  };
  auto event = thread.events.begin();
  for (const ThreadRecord::Moment& moment : thread.moments) {
    const std::int64_t ticks = moment.ticks;
    for (; event != thread.events.end() && (event->encloses() || event->begin < ticks); ++event) {
      if (event->encloses()) continue;
      run_until(event->begin);
      time = std::max(time, event->end);
    }
    if (ticks <= time) continue;
    run_until(ticks - std::llround(static_cast<double>(moment.blocked_ns) / ns_per_tick));
    if (moment.kind == capture::Moment::Kind::waiting) {
      const std::int64_t part = std::max(least_part, (ticks - time) / most_parts + 1);
      while (time < ticks) {
        const std::int64_t end = std::min(time + part, ticks);
        visit(moment, Spans{{std::exchange(time, end), end}});
      }
    } else {
      if (moment.kind == capture::Moment::Kind::running) visit(moment, unsampled);
      unsampled.clear();
    }
  }
}

// Returns no thread if none but the waiter had a sample in a critical section.
Holder holder_at(const Lock& lock, std::int32_t waiter, std::int64_t ticks) {
  const auto is_other = [&](const Holder& holder) { return holder.thread != waiter; };
  const auto next = first_from(lock.holders, ticks, &Holder::ticks);
  const auto later = std::find_if(next, lock.holders.end(), is_other);
  const auto earlier = std::find_if(std::reverse_iterator(next), lock.holders.rend(), is_other);
  if (later == lock.holders.end()) return earlier != lock.holders.rend() ? *earlier : Holder{};
  const bool is_nearer =
      earlier != lock.holders.rend() && ticks - earlier->ticks < later->ticks - ticks;
  return is_nearer ? *earlier : *later;
}

class LockWaits {
 public:
  LockWaits(const capture::Capture& capture, std::vector<ThreadRecord>& threads, double ns_per_tick)
      : capture_(capture), threads_(threads), ns_per_tick_(ns_per_tick) {
    std::set<ContextId> sampled;
    for (const ThreadRecord& thread : threads)
      for (const EventSum& sum : thread.sums)
        if (sum.is_sampled) sampled.insert({sum.place});
    for (const capture::LockCall& call : capture.lock_calls)
      if (sampled.contains(call.context)) sampled_[call.context] = call.lock;
  }

  void add() {
    if (sampled_.empty()) return;
    const CriticalSections sections(capture_);
    for (std::int32_t thread = 0; thread < std::ssize(threads_); ++thread)
      if (!threads_[thread].moments.empty()) read_thread(thread, sections);
    for (auto& [address, lock] : locks_) {
      std::ranges::sort(lock.holders, {}, &Holder::ticks);
      for (const auto& [key, taking] : lock.takings) add_waits(lock, key.first, key.second, taking);
    }
    for (ThreadRecord& thread : threads_) std::ranges::stable_sort(thread.events, {}, &Event::end);
  }

 private:
  // Returns null unless the context lies at or beneath a sampled one.
  Taking* taking_of(std::int32_t thread, ContextId context) {
    while (context && !sampled_.contains(context)) context = capture_.contexts[context].parent;
    return context ? &locks_[sampled_[context]].takings[{thread, context}] : nullptr;
  }

  [[nodiscard]] bool spins(const ThreadRecord::Moment& moment) const {
    const capture::Routine& routine = capture_.routines[capture_.contexts[moment.context].routine];
    const capture::BasicBlock* block =
        capture::basic_block_holding(routine.basic_blocks, moment.instruction);
    return block != nullptr && (x86::has_spin_hint(block->bytes) ||
                                x86::has_instruction(block->bytes, ZYDIS_MNEMONIC_SYSCALL));
  }

  void read_thread(std::int32_t thread, const CriticalSections& sections) {
    for (const capture::Transfer& transfer : capture_.counts_of(thread).transfers) {
      const capture::Edge& edge = capture_.edges[transfer.edge];
      if (sampled_.contains(transfer.context) && edge.arrival != capture::Arrival::resume &&
          edge.to == capture_.routines[edge.routine].entry)
        taking_of(thread, transfer.context)->calls += transfer.count;
    }
    const auto add_sample = [&](const ThreadRecord::Moment& moment, const Spans& spans) {
      if (Taking* taking = taking_of(thread, moment.context))
        (spins(moment) ? taking->spinning : taking->others).push_back(spans);
      for (const Address lock : sections.locks_held(moment.context, moment.instruction))
        locks_[lock].holders.push_back({spans.back().end, thread, moment.place});
    };
    divide_time(threads_[thread], ns_per_tick_, add_sample);
  }

  void add_waits(const Lock& lock, std::int32_t thread, ContextId context, const Taking& taking) {
    if (taking.spinning.empty()) return;
    EventSum sum{context.index, Event::Kind::lock};
    const auto add = [&](const Spans& spans, double share) {
      const Holder holder = holder_at(lock, thread, spans.back().end);
      for (const auto [begin, end] : spans) {
        sum.add(end - begin);
        threads_[thread].events.push_back(
            {.begin = begin,
             .end = end,
             .other = begin + std::llround(share * static_cast<double>(end - begin)),
             .place = context.index,
             .peer = holder.thread,
             .tag = static_cast<std::int32_t>(holder.place),
             .kind = Event::Kind::lock,
             .flags = Event::is_inferred,
             .level = Event::highest_level});
      }
    };
    const double rest = time_of(taking.others);
    const double free_ticks =
        static_cast<double>(taking.calls) * free_lock_ns(capture_, context) / ns_per_tick_;
    const double waited = std::min(rest - free_ticks, most_per_spinning * time_of(taking.spinning));
    for (const Spans& spans : taking.spinning) add(spans, 1);
    if (waited > 0)
      for (const Spans& spans : taking.others) add(spans, waited / rest);
    threads_[thread].sums.push_back(sum);
  }

  const capture::Capture& capture_;
  std::vector<ThreadRecord>& threads_;
  const double ns_per_tick_;
  std::map<ContextId, Address> sampled_;  // the contexts that lost their hooks, with their locks
  std::map<Address, Lock> locks_;
};

}  // namespace

void infer_lock_waits(const capture::Capture& capture, std::vector<ThreadRecord>& threads,
                      double ns_per_tick) {
  LockWaits(capture, threads, ns_per_tick).add();
}

}  // namespace eaves::collect
