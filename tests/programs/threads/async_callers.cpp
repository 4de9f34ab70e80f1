// The work of std::async lies beneath its caller. A plain thread stays a root, since it may be a
// worker of a pool.
//
// build: g++ -O2 {-frtti|-fno-rtti|-static}
// build: clang++ -O1
// expect heavy: total_flop=3*N
// expect light: total_flop=N
// expect start_pool: total_flop=0
// expect kernel: calls=3 self_flop=9*N
#include "test.h"

#include <future>
#include <thread>

#define N 10000

KEEP void kernel(long count) { ADDS(count); }

KEEP std::future<void> submit(long count) { return std::async(std::launch::async, kernel, count); }
KEEP std::future<void> heavy() { return submit(3 * N); }
KEEP std::future<void> light() { return submit(N); }
KEEP std::thread start_pool() { return std::thread(kernel, 5 * N); }

int main() {
  std::thread worker = start_pool();
  const std::future<void> first = heavy();
  const std::future<void> second = light();
  worker.join();
}
