// What is known of the program's MPI handles, and of the calls that its threads are in. All of it
// is under the engine's lock.
//
// The code that follows calls runs where follow_link() does, and so cannot allocate. When it lacks
// something it says what in a Need, and is run again once that is there. MPIs reuse their handles,
// so rows are kept when a handle is freed, and a program in a steady state needs nothing.
#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/clients/mpi/inquiry.hpp"
#include "engine/clients/mpi/library.hpp"
#include "engine/thread/thread.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine::mpi {

// The world rank of each process that a communicator can address; empty where that is its rank.
using Peers = std::vector<std::int32_t>;

// Counts the handles freed so far. Another thread may free one while a call uses it, and then it is
// too late to ask about it: that call goes by what was known before.
using Epoch = std::uint64_t;

struct Known {
  static constexpr Epoch for_now = ~Epoch{0};

  Epoch until = 0;  // the last in which a call may have begun that this describes
};

struct Datatype : Known {
  std::int64_t bytes = 0;
};

struct Communicator : Known {
  bool is_inter = false;
  std::int32_t rank = 0;
  std::int32_t size = 0;
  std::int32_t remote_size = 0;  // its own, unless it is an intercommunicator
  // For each neighbour in its topology, whether that is a process; at the edge of a grid it is not.
  std::vector<std::uint8_t> sources;
  std::vector<std::uint8_t> destinations;
  const Peers* peers = nullptr;  // once a message has needed them
};

// A receive whose status will tell who sent how much.
struct Receive {
  Context* context = nullptr;  // that posted it; null unless it is under way
  const Peers* peers = nullptr;
  std::uint64_t serial = 0;  // tells it from a later use of its handle
};

struct Request {
  Receive receive;
  // If it is persistent, what each start does.
  bool starts_receive = false;
  std::int32_t peer = no_peer;
  Volume volume;
};

struct Need {
  enum class Kind : std::uint8_t {
    nothing,
    room,  // in the call, for `key` requests
    request,
    message,
    counters,  // for `context` and the peer `key`
    datatype,
    communicator,
    peers,
    no_op,             // the handle of MPI_NO_OP
    new_communicator,  // all about the one that the call has made
  };

  Kind kind = Kind::nothing;
  std::uint64_t key = 0;
  const Context* context = nullptr;
};

struct Call {
  // A request as it was when the call began. By its end the handle may be another thread's.
  struct Awaited {
    Handle handle;
    Request* request;  // null unless it is a receive that is under way
    Receive receive;
  };

  [[nodiscard]] bool has(Role role) const { return operation->has(role); }
  [[nodiscard]] std::uint64_t operator[](Role role) const {
    return arguments[operation->index_of(role)];
  }
  [[nodiscard]] std::int32_t integer(Role role) const {
    return static_cast<std::int32_t>((*this)[role]);
  }

  const Operation* operation = nullptr;
  Context* context = nullptr;
  Address stack = 0;  // after its return
  Address return_address = 0;
  Epoch epoch = 0;
  std::array<std::uint64_t, Operation::most_arguments> arguments{};
  Handle freed = 0;
  const Peers* peers = nullptr;  // of its message
  std::int32_t booked = 0;       // of its requests, so that a Need loses and repeats none

  std::span<Awaited> awaited;
  // In place of MPI_STATUS_IGNORE. Never freed, since MPI may still write to those of a call that
  // we took to be abandoned.
  std::span<OpenMpiStatus> statuses;
};

// The watched calls that one thread is in. There are several only by way of callbacks.
struct Calls {
  static constexpr std::size_t deepest = 8;

  [[nodiscard]] Call& top() { return stack[depth - 1]; }

  std::array<Call, deepest> stack;
  std::size_t depth = 0;
  Need need;

  // While MPI is being asked about the top call: where the thread was.
  Inquiry inquiry;
  Registers registers{};
  std::uint64_t flags = 0;
  Context* context = nullptr;
  Move move;
};

struct State {
  static std::uint64_t key_of(const Context& context, std::int32_t peer) {
    return std::uint64_t{context.id.index} << 32 | static_cast<std::uint32_t>(peer);
  }

  Library library;
  std::set<const Routine*> named;  // in the journal
  std::set<const Routine*> callbacks;
  std::set<std::string_view> unanswered;  // functions that a static link left out
  std::pmr::monotonic_buffer_resource memory;

  Epoch epoch = 1;
  bool has_threads = false;  // that may call MPI at once
  std::uint64_t receives = 0;
  std::int32_t world_rank = no_peer;
  std::optional<Handle> no_op;  // once MPI has been asked for it
  std::unordered_map<Handle, Datatype> datatypes;
  std::unordered_map<Handle, Communicator> communicators;
  std::set<Peers> peers;
  std::unordered_map<Handle, Request> requests;
  std::unordered_map<Handle, const Peers*> messages;
  std::unordered_map<std::uint64_t, Counter> volumes;  // the first of each, by key_of()
};

}  // namespace eaves::engine::mpi
