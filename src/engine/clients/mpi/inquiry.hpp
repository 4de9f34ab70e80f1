// Asks the program's MPI what a handle stands for.
//
// The engine cannot call it: MPI would allocate behind the back of the system calls that we keep
// track of. So the program's thread makes each call, as translated code in a context whose counts
// are dropped, and an Inquiry is a coroutine that sleeps meanwhile.
#pragma once

#include <array>
#include <coroutine>
#include <cstdint>
#include <utility>

#include "engine/clients/mpi/library.hpp"

namespace eaves::engine::mpi {

struct State;

struct Question {
  const char* function;
  std::array<std::uint64_t, 6> arguments;
};

class Inquiry {
 public:
  // NOLINTBEGIN(readability-identifier-naming,readability-convert-member-functions-to-static)
  struct promise_type {
    Inquiry get_return_object() { return Inquiry(Coroutine::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(const Question& next) {
      question = next;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { throw; }

    Question question{};
  };
  // NOLINTEND(readability-identifier-naming,readability-convert-member-functions-to-static)

  Inquiry() = default;
  Inquiry(Inquiry&& other) noexcept : coroutine_(std::exchange(other.coroutine_, {})) {}
  Inquiry& operator=(Inquiry&& other) noexcept {
    std::swap(coroutine_, other.coroutine_);
    return *this;
  }
  ~Inquiry() {
    if (coroutine_) coroutine_.destroy();
  }

  explicit operator bool() const { return static_cast<bool>(coroutine_); }

  // Null when it has stored its answer in the State. A question that goes unasked does no harm.
  [[nodiscard]] const Question* next() const {
    coroutine_.resume();
    return coroutine_.done() ? nullptr : &coroutine_.promise().question;
  }

 private:
  using Coroutine = std::coroutine_handle<promise_type>;

  explicit Inquiry(Coroutine coroutine) : coroutine_(coroutine) {}

  Coroutine coroutine_;
};

Inquiry ask_about_datatype(State& state, Handle datatype);
Inquiry ask_for_no_op(State& state);
Inquiry ask_about_communicator(State& state, Handle communicator);
// After ask_about_communicator().
Inquiry ask_for_peers(State& state, Handle communicator);
// Both of those, unless it is null. MPI is asked about `model`, as one from MPI_Comm_idup cannot be
// used yet.
Inquiry ask_about_new_communicator(State& state, Handle communicator, Handle model);

}  // namespace eaves::engine::mpi
