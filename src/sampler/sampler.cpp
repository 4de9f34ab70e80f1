// eaves-sampler.so, which `eaves survey` preloads where perf_event is denied. Each thread gets a
// timer on its own CPU clock, whose handler unwinds the stack into the sample store
// (survey/sample_store.hpp).
//
// The timers send signal 32, which glibc keeps for cancelling threads. It lets no program catch,
// block or wait for that one, so the program's own use of signals needs no interception at all.
// A CPU timer fires only on the way back to user mode, and so interrupts no system call.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <new>

#include "sampler/own_process.hpp"

// Debuggers and unwinders know a signal frame by these very instructions.
extern "C" void eaves_return_from_signal();
asm(R"(
  .text
  nop
eaves_return_from_signal:
  movq $15, %rax
  syscall
)");

namespace eaves::sampler {
namespace {

constexpr int tick_signal = 32;
constexpr long period_ns = 4'000'000;  // the kernel rounds this up to its own tick

using Handler = void (*)(int, siginfo_t*, void*);

// The kernel's struct sigaction.
struct Action {
  Handler handler;
  std::uint64_t flags;
  void (*restorer)();
  std::uint64_t mask;
};

// What a thread needs. When it ends, a later thread takes over the slot and its number.
struct Slot {
  std::atomic<Slot*> next;
  std::atomic<bool> is_taken;
  std::uint32_t number;
  void* (*start)(void*);
  void* argument;
  int timer;
  std::int64_t accounted_ns;  // on the thread's CPU clock
  // What the last thread here used after its last sample. It goes to the next sample, or threads
  // that live for less than a tick would seem to take no time.
  std::int64_t carried_ns;
  OwnProcess process;
  std::array<survey::Frame, survey::max_frames> frames;
};

survey::SampleStore sample_store;
std::atomic<Slot*> slots;
pthread_key_t slot_key;
std::atomic<Handler> cancel_handler;

std::int64_t now_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

survey::Registers registers_in(const mcontext_t& context) {
  constexpr std::array<int, survey::register_count> order{
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
      REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  survey::Registers registers;
  std::ranges::transform(order, registers.begin(), [&](int index) { return context.gregs[index]; });
  return registers;
}

void sample(Slot& slot, const mcontext_t& context) {
  const std::int64_t began_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
  slot.process.forget_stack();
  const survey::Stack stack = survey::unwind(slot.process, registers_in(context), slot.frames);
  if (stack.frames.empty()) return;
  sample_store.add(stack,
                   {getpid(), slot.number, began_ns - slot.accounted_ns, now_ns(CLOCK_MONOTONIC)});
  slot.accounted_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
  sample_store.header().totals.own_ns += slot.accounted_ns - began_ns;
}

void on_signal(int signal, siginfo_t* info, void* data) {
  const auto& context = *static_cast<ucontext_t*>(data);
  if (info->si_code == SI_TIMER) {
    const int error = errno;
    sample(*static_cast<Slot*>(info->si_value.sival_ptr), context.uc_mcontext);
    errno = error;
  } else if (const Handler handler = cancel_handler) {
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &context.uc_sigmask, nullptr, 8);
    handler(signal, info, data);
  }
}

// All signals wait meanwhile, since a handler of the program's might never return to ours.
void install_handler() {
  constexpr std::uint64_t has_restorer = 0x04000000;
  const Action ours{on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK | has_restorer,
                    eaves_return_from_signal, ~std::uint64_t{0}};
  Action old{};
  syscall(SYS_rt_sigaction, tick_signal, nullptr, &old, 8);
  if (old.handler == on_signal) return;
  if ((old.flags & SA_SIGINFO) != 0) cancel_handler = old.handler;
  syscall(SYS_rt_sigaction, tick_signal, &ours, nullptr, 8);
}

// The free one with the lowest number, or null if there is no memory for another.
Slot* take_slot() {
  std::uint32_t number = 0;
  for (std::atomic<Slot*>* link = &slots;; link = &link->load()->next, ++number) {
    if (*link == nullptr) {
      void* room =
          mmap(nullptr, sizeof(Slot), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (room == MAP_FAILED) return nullptr;
      // Not cleared again, so that the pages of `frames` stay untouched until they are needed.
      auto* added = new (room) Slot;
      added->number = number;
      Slot* none = nullptr;
      if (!link->compare_exchange_strong(none, added)) munmap(room, sizeof(Slot));
    }
    if (!link->load()->is_taken.exchange(true)) return *link;
  }
}

void start_sampling(Slot* slot) {
  if (slot == nullptr) return;
  pthread_setspecific(slot_key, slot);
  slot->accounted_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) - std::exchange(slot->carried_ns, 0);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = tick_signal;
  event.sigev_value.sival_ptr = slot;
  event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
  slot->timer = -1;
  if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &slot->timer) != 0) return;
  const itimerspec period{.it_interval = {0, period_ns}, .it_value = {0, 1}};
  syscall(SYS_timer_settime, slot->timer, 0, &period, nullptr);
}

void stop_sampling(void* data) {
  auto& slot = *static_cast<Slot*>(data);
  syscall(SYS_timer_delete, slot.timer);
  slot.carried_ns = now_ns(CLOCK_THREAD_CPUTIME_ID) - slot.accounted_ns;
  slot.is_taken = false;
}

// A child has no timers, and one thread.
void after_fork() {
  for (Slot* slot = slots; slot != nullptr; slot = slot->next) {
    slot->is_taken = false;
    slot->carried_ns = 0;
  }
  start_sampling(take_slot());
}

void open_sample_store() {
  const char* path = secure_getenv(survey::sample_store_variable);
  const int fd = path != nullptr ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (fd < 0) return;
  flock(fd, LOCK_SH | LOCK_NB);  // lasts as long as the mapping, and so shows that we still run
  sample_store = survey::SampleStore::map(fd);
  close(fd);
  if (!sample_store) return;
  if (!OwnProcess::prepare(sample_store) || pthread_key_create(&slot_key, stop_sampling) != 0) {
    return sample_store.unmap();
  }
  install_handler();
  pthread_atfork(nullptr, nullptr, after_fork);
  start_sampling(take_slot());
}

// Another library's constructor can start threads before ours has run.
[[gnu::constructor]] void begin() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  const int error = errno;
  pthread_once(&once, open_sample_store);
  errno = error;
}

void* run_thread(void* data) {
  auto* slot = static_cast<Slot*>(data);
  start_sampling(slot);
  return slot->start(slot->argument);
}

// Calls `create` with the function and argument that the new thread is to start with.
template <typename Create>
int create_thread(void* (*start)(void*), void* argument, Create create) {
  begin();
  Slot* slot = sample_store ? take_slot() : nullptr;
  if (slot == nullptr) return create(start, argument);
  slot->start = start;
  slot->argument = argument;
  const int error = create(run_thread, slot);
  if (error != 0) slot->is_taken = false;
  return error;
}

// The definition that ours hides. Only the first call takes the loader's lock.
template <auto& Ours>
auto* hidden_by(const char* name) {
  static std::atomic<void*> found;
  if (found == nullptr) found = dlsym(RTLD_NEXT, name);
  return reinterpret_cast<decltype(&Ours)>(found.load());
}

// thrd_start_t returns an int in the register where the other kind returns a pointer.
template <typename To, typename From>
To as(From function) {
  return reinterpret_cast<To>(reinterpret_cast<void (*)()>(function));
}

}  // namespace
}  // namespace eaves::sampler

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
extern "C" {
using namespace eaves::sampler;

[[gnu::visibility("default")]] int pthread_create(pthread_t* thread,
                                                  const pthread_attr_t* attributes,
                                                  void* (*start)(void*), void* argument) {
  return create_thread(start, argument, [&](auto first, void* data) {
    return hidden_by<pthread_create>("pthread_create")(thread, attributes, first, data);
  });
}

[[gnu::visibility("default")]] int thrd_create(thrd_t* thread, thrd_start_t start, void* argument) {
  return create_thread(as<void* (*)(void*)>(start), argument, [&](auto first, void* data) {
    return hidden_by<thrd_create>("thrd_create")(thread, as<thrd_start_t>(first), data);
  });
}

// The first call puts glibc's handler in place of ours. That one ignores ticks.
[[gnu::visibility("default")]] int pthread_cancel(pthread_t thread) {
  const int error = hidden_by<pthread_cancel>("pthread_cancel")(thread);
  if (sample_store) install_handler();
  return error;
}

// AddressSanitizer would refuse to start behind a preloaded library.
[[gnu::visibility("default")]] const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
