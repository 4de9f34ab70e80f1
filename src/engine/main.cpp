// The entry point of eaves-engine, which `eaves` executes in place of the program
// (capture/launch.hpp). It sets up the engine and its clients, loads the program and runs it.
#include <asm/prctl.h>
#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <climits>

#include "base/error.hpp"
#include "base/other_stack.hpp"
#include "engine/clients/handover/handovers.hpp"
#include "engine/clients/jit/jit_names.hpp"
#include "engine/clients/memory_tracing/memory_tracer.hpp"
#include "engine/clients/mpi/mpi.hpp"
#include "engine/clients/openmp/openmp.hpp"
#include "engine/clients/python/python.hpp"
#include "engine/clients/regions/zones.hpp"
#include "engine/core/kernel_features.hpp"
#include "engine/core/own_memory.hpp"
#include "engine/dispatch/follow.hpp"
#include "engine/dispatcher.hpp"
#include "engine/engine.hpp"
#include "engine/signals/actions.hpp"
#include "engine/signals/handler.hpp"
#include "engine/system/loader.hpp"
#include "engine/system/seccomp.hpp"

namespace eaves::engine {
namespace {

// Under `ulimit -v` the code cache shrinks, to leave the address space to the program.
Address cache_bytes(const capture::Settings& settings) {
  constexpr Address smallest = 256 * kib;
  constexpr Address largest = 384 * mib;  // the libraries must stay within reach
  constexpr Address share_of_limit = 48;
  rlimit space{};
  getrlimit(RLIMIT_AS, &space);
  return align_up(std::clamp(std::min(settings.cache_kib * kib, space.rlim_cur / share_of_limit),
                             smallest, largest));
}

void add_clients(Engine& engine) {
  engine.clients.add<Zones>(engine);
  engine.clients.add<Handovers>(engine);
  engine.clients.add<JitNames>(engine);
  if (engine.settings.python_frames) engine.clients.add<Python>(engine);
  engine.clients.add<mpi::Monitor>(engine);
  if (engine.settings.event_bytes != 0) engine.clients.add<openmp::Monitor>(engine);
  if (!engine.settings.tracing.caches.empty()) engine.clients.add<MemoryTracer>(engine);
}

[[noreturn]] void run(char** arguments, char** environment, Address stack_top) {
  // malloc is to take all memory from the one heap, which has huge pages, and never to return any.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  const capture::Launch launch = capture::unpack_launch(environment);
  if (!launch.settings.as_oldest_kernel) kernel_features = KernelFeatures::detect();
  measure_own_memory();
  GrowingFile::use_server(launch.settings.server);
  Engine& engine =
      *new Engine(launch.settings, cache_bytes(launch.settings),
                  {follow_link, follow_hooked_link, dispatch, start_thread, handle_signal});
  engine.journal.open();
  add_clients(engine);
  Thread* thread = engine.threads.add(engine);
  if (thread == nullptr) fail("there is no memory left for the engine");
  thread->process = std::make_shared<Process>();
  thread->process->owns_journal = true;
  thread->seccomp_filter = unpack_filters(engine.settings.seccomp_filters);
  system_call(SYS_arch_prctl, ARCH_SET_GS, thread);
  take_over_signals(engine, *thread);
  unblock_reserved_signals();

  load_program(engine, *thread, launch, arguments, stack_top);
  engine.clients.notify(&Client::thread_starting, *thread, nullptr);
  thread->process->limits.start(engine.settings.limits);
  engine.stubs().run(thread);
  __builtin_unreachable();
}

}  // namespace
}  // namespace eaves::engine

int main(int /*count*/, char** arguments, char** environment) {
  // The engine leaves this stack at once, so that the program has all that `ulimit -s` allows.
  const eaves::Address stack_top =
      eaves::engine::align_down(eaves::engine::word(__builtin_frame_address(0)));
  static std::array<std::byte, 256 * eaves::engine::kib> stack_for_loading;
  eaves::run_on_stack(stack_for_loading, [=] {
    try {
      eaves::engine::run(arguments, environment, stack_top);
    } catch (const eaves::Error& error) {
      eaves::engine::give_up(error.what(), error.status());
    } catch (const std::exception& error) {
      eaves::engine::give_up(error.what());
    }
  });
}
