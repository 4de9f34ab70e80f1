// The functions that a compiler makes of a C++ coroutine are one row.
//
// build: {g++|clang++} -std=c++20 -O2 {-g|-g0}
// expect model::advance: self_flop=2*N
// expect hidden: self_flop=3*N
#include <coroutine>

#include "test.h"

constexpr int N = 100;

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

namespace model {
KEEP Task advance() {
  ADDS(N);
  co_await std::suspend_always();
  ADDS(N);
}
}  // namespace model

KEEP static Task hidden(long count) {
  ADDS(count);
  co_return;
}

KEEP void finish(Task task) {
  while (!task.handle.done()) task.handle.resume();
  task.handle.destroy();
}

int main() {
  finish(model::advance());
  finish(hidden(3 * N));
}
