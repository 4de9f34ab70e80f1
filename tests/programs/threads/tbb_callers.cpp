// The work of TBB's workers lies beneath the function that handed it over. None of it goes to the
// function that started the workers.
//
// build: {g++ -O2|clang++ -O0} -ltbb
// expect start_workers: total_flop=0..FEW
// expect loop: total_flop=ITEMS*N..ITEMS*N+FEW
// expect heavy: total_flop=3*ITEMS*N..3*ITEMS*N+FEW
// expect light: total_flop=ITEMS*N..ITEMS*N+FEW
// expect scan: total_flop=scanned*N..scanned*N+FEW
// expect pipeline: total_flop=ITEMS*N..ITEMS*N+FEW
#include "test.h"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/parallel_scan.h>
#include <tbb/task_group.h>

#include <atomic>

#define ITEMS 64
#define N 100000
#define FEW 1000  // TBB does a little arithmetic of its own

KEEP void kernel(long count) { ADDS(count); }

// Neither item can end before the other has begun, so a worker takes part.
KEEP void start_workers() {
  std::atomic<int> arrived(0);
  tbb::parallel_for(0, 2, [&](int) {
    for (++arrived; arrived < 2;) usleep(100);
  });
}

KEEP void loop() {
  tbb::parallel_for(0, ITEMS, [](int) { kernel(N); });
}

KEEP void submit(tbb::task_group& group, long count) {
  for (int i = 0; i < ITEMS; i++) group.run([count] { kernel(count); });
}
KEEP void heavy(tbb::task_group& group) { submit(group, 3L * N); }
KEEP void light(tbb::task_group& group) { submit(group, N); }

// The tasks of these two return their successors, which the scheduler runs without a spawn.
KEEP int scan() {
  std::atomic<int> calls(0);
  tbb::parallel_scan(
      tbb::blocked_range<int>(0, ITEMS), 0,
      [&](const tbb::blocked_range<int>&, int sum, bool) {
        ++calls;
        kernel(N);
        return sum;
      },
      [](int a, int b) { return a + b; });
  return calls;
}

KEEP void pipeline() {
  int next = 0;
  const auto source = [&](tbb::flow_control& control) {
    if (next++ == ITEMS) control.stop();
    return N;
  };
  tbb::parallel_pipeline(4,
                         tbb::make_filter<void, long>(tbb::filter_mode::serial_in_order, source) &
                             tbb::make_filter<long, void>(tbb::filter_mode::parallel,
                                                          [](long count) { kernel(count); }));
}

int main() {
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, 3);
  tbb::task_arena(3).execute([] {
    start_workers();
    loop();
    tbb::task_group group;
    heavy(group);
    light(group);
    group.wait();
    const int scanned = scan();
    REPORT(scanned);
    pipeline();
  });
}
