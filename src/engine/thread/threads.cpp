#include "engine/thread/threads.hpp"

#include <sys/mman.h>

#include <bit>
#include <cerrno>
#include <csignal>

namespace eaves::engine {
namespace {

// Downwards from the Thread lie the engine's stack, the signal stack and the shadow stack.
Address shadow_stack_end(Address thread) {
  return thread - Layout::stack_bytes - Layout::signal_stack_bytes;
}

void fill_tables(Thread& thread) {
  for (unsigned n = 0; n < thread.ones.size(); ++n)
    for (unsigned i = 0; i < thread.ones[n].size(); ++i)
      thread.ones[n][i] = static_cast<std::uint8_t>(std::popcount(i & ((1U << (1U << n)) - 1)));
}

}  // namespace

Thread* Threads::build_area() {
  constexpr int attempts = 16;  // the program may have put something of its own there
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const Address address = layout_.thread(next_area_++);
    const Range memory{shadow_stack_end(address) - page_bytes, address + Layout::counters_offset};
    if (!map_fresh(memory, read_write)) continue;
    auto* thread = new (pointer_to(address)) Thread;
    thread->shadow_stack_limit = memory.begin;
    fill_tables(*thread);
    return thread;
  }
  next_area_ -= attempts;
  return nullptr;
}

void Threads::open_files(Thread& thread) {
  const std::uint32_t number = thread.number = journal_.header().threads++;
  const Address base = word(&thread);
  const Address times = base + Layout::times_offset;
  if (!thread.counters.open(format::counts_path(journal_.stem(), number),
                            {base + Layout::counters_offset, times}, Layout::counters_offset,
                            counter_bytes_))
    journal_.report_loss();
  thread.times.open(journal_, format::times_path(journal_.stem(), number),
                    {times, times + Layout::times_bytes});
  const Address events = base + Layout::events_offset;
  thread.events.prepare(journal_, event_budget_, number, {events, events + Layout::events_bytes});
}

Thread* Threads::add(Engine& engine) {
  Thread* thread = nullptr;
  for (std::uint32_t i = 0; i < threads_.size() && thread == nullptr; ++i)
    if (!threads_[i]->alive && !threads_[i]->is_helper) thread = threads_[i];
  if (thread == nullptr) {
    thread = build_area();
    if (thread == nullptr) return nullptr;
    open_files(*thread);
    threads_.add(thread);
  }
  thread->engine = &engine;
  thread->shadow_top = pointer_to<ShadowEntry>(shadow_stack_end(word(thread))) - 1;
  *thread->shadow_top = {~Address{0}, nullptr};
  thread->hooked_return = thread->outer_return = 0;
  thread->signals = {};
  thread->attention = false;
  thread->at_safe_point = true;
  thread->alive = true;
  return thread;
}

void Threads::grow_counters() {
  const Address bytes = counters_end_ - Layout::counters_offset;
  counter_bytes_ = align_up(bytes + bytes / 8);
  for (std::uint32_t i = 0; i < threads_.size(); ++i)
    if (!threads_[i]->counters.grow_to(counter_bytes_)) journal_.report_loss();
}

void Threads::forget_continuations() {
  for (std::uint32_t i = 0; i < threads_.size(); ++i)
    for (ShadowEntry* entry = threads_[i]->shadow_top; entry->context != nullptr; ++entry)
      entry->continuation = 0;
}

void Threads::fork(Thread& survivor) {
  for (std::uint32_t i = 0; i < threads_.size(); ++i) {
    Thread& thread = *threads_[i];
    thread.counters.close();
    thread.times.close();
    thread.events.close();
    if (&thread != &survivor)
      unmap({thread.shadow_stack_limit, word(&thread) + Layout::counters_offset});
  }
  threads_.clear();
  event_budget_ = {event_budget_.events};
  next_area_ = 0;
  halted_ = nullptr;
  halter_ = 0;
  open_files(survivor);
  threads_.add(&survivor);
}

// A thread at a safe point gets no signal, since that would interrupt its system call. A thread
// that is about to reach one sees `attention` before it makes the call.
void Threads::request_halt(Thread& thread) {
  if (thread.at_safe_point) return;
  thread.attention = true;
  if (thread.at_safe_point) return;
  has_signalled_ = true;
  siginfo_t info{};
  info.si_signo = engine_signal;
  info.si_code = SI_QUEUE;
  info.si_value.sival_ptr = const_cast<Threads*>(this);
  if (system_call(SYS_rt_tgsigqueueinfo, thread.pid, thread.tid, engine_signal, &info) == -ESRCH)
    thread.at_safe_point = true;
}

bool Threads::is_halted(const Thread& thread) const {
  const Process* halted = halted_;
  return halted == nullptr || halted == thread.process.get();
}

// Past RLIMIT_SIGPENDING, the kernel delivers a queued signal without its details.
bool Threads::is_halt(const siginfo_t& info) const {
  const bool lacks_details = info.si_code == SI_USER && info.si_pid == 0;
  return lacks_details ? has_signalled_.load()
                       : info.si_code == SI_QUEUE && info.si_value.sival_ptr == this;
}

void Threads::halt_others(Thread& self, Scope scope) {
  for (std::uint32_t nobody = 0; !halter_.compare_exchange_strong(nobody, self.tid); nobody = 0)
    leave_safe_point(self);
  if (scope == Scope::own_process) {
    halted_ = self.process.get();
    wake(halter_);
  }
  // The request is repeated, because the kernel may merge its signal with a pending timer tick.
  for (bool all_safe = false; !all_safe;) {
    all_safe = true;
    for (std::uint32_t i = 0; i < threads_.size(); ++i) {
      Thread& other = *threads_[i];
      if (&other == &self || other.at_safe_point || !is_halted(other)) continue;
      all_safe = false;
      request_halt(other);
    }
    const timespec moment{0, 50'000};
    if (!all_safe) system_call(SYS_nanosleep, &moment, nullptr);
  }
}

bool Threads::are_others_safe(const Thread& self) const {
  for (std::uint32_t i = 0; i < threads_.size(); ++i)
    if (threads_[i] != &self && !threads_[i]->at_safe_point) return false;
  return true;
}

void Threads::release(const Thread& self) {
  if (halter_ != static_cast<std::uint32_t>(self.tid)) return;
  halted_ = nullptr;
  halter_ = 0;
  wake(halter_);
}

void Threads::leave_safe_point(Thread& self) {
  for (;;) {
    self.at_safe_point = false;
    const std::uint32_t halter = halter_;
    if (halter == 0 || halter == static_cast<std::uint32_t>(self.tid) || !is_halted(self)) return;
    self.at_safe_point = true;
    wait_while(halter_, halter);
  }
}

bool Threads::handle_own_fault(Thread& self, int signal, Address address) {
  if (signal == SIGBUS) {
    if (journal_.holds(address))
      journal_.freeze();
    else if (address - word(&self) >= Layout::area_bytes - Layout::below_thread)
      return false;  // the address is not in one of the thread's files
    GrowingFile::replace_page(address);
    journal_.report_loss();
    return true;
  }
  const Range more{self.shadow_stack_limit - 16 * page_bytes, self.shadow_stack_limit};
  if (signal != SIGSEGV || !more.holds(address)) return false;
  if (more.begin < word(&self) - Layout::below_thread || !map_fresh(more, read_write))
    give_up("the program's calls nest deeper than Eaves can follow");
  self.shadow_stack_limit = more.begin;
  return true;
}

}  // namespace eaves::engine
