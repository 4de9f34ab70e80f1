// Queries the program's MPI library about what a handle stands for.
//
// The engine cannot call MPI itself, since MPI would make system calls that the engine does not
// see. So the program's thread makes each call, as translated code in a context whose counts are
// dropped. A Query is a coroutine that yields those calls, and is resumed after each.
#pragma once

#include <array>
#include <coroutine>
#include <cstdint>
#include <utility>

#include "engine/clients/mpi/library.hpp"

namespace eaves::engine::mpi {

struct State;

struct QueryCall {
  const char* function;
  std::array<std::uint64_t, 6> arguments;
};

class Query {
 public:
  // NOLINTBEGIN(readability-identifier-naming,readability-convert-member-functions-to-static)
  struct promise_type {
    Query get_return_object() { return Query(Coroutine::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(const QueryCall& next) {
      query_call = next;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { throw; }

    QueryCall query_call{};
  };
  // NOLINTEND(readability-identifier-naming,readability-convert-member-functions-to-static)

  Query() = default;
  Query(Query&& other) noexcept : coroutine_(std::exchange(other.coroutine_, {})) {}
  Query& operator=(Query&& other) noexcept {
    std::swap(coroutine_, other.coroutine_);
    return *this;
  }
  ~Query() {
    if (coroutine_) coroutine_.destroy();
  }

  explicit operator bool() const { return static_cast<bool>(coroutine_); }

  // Returns the next call to make, or null once the answer is in the State. Skipping a call is
  // safe.
  [[nodiscard]] const QueryCall* next() const {
    coroutine_.resume();
    return coroutine_.done() ? nullptr : &coroutine_.promise().query_call;
  }

 private:
  using Coroutine = std::coroutine_handle<promise_type>;

  explicit Query(Coroutine coroutine) : coroutine_(coroutine) {}

  Coroutine coroutine_;
};

Query query_datatype(State& state, Handle datatype);
Query query_world(State& state, capture::MpiWorld& answer);
Query query_no_op(State& state);
Query query_communicator(State& state, Handle communicator);
// This must follow query_communicator().
Query query_peers(State& state, Handle communicator);
// Runs both queries above, unless the communicator is MPI_COMM_NULL. MPI is asked about `model`,
// since a communicator from MPI_Comm_idup cannot be used yet.
Query query_new_communicator(State& state, Handle communicator, Handle model);

}  // namespace eaves::engine::mpi
