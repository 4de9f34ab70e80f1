// What is known of the program's MPI handles, and of the calls that its threads are in. All of it
// is under the engine's lock, unless the program has only one thread that calls MPI.
//
// The code that follows calls runs on the fast path, and so cannot allocate. When it lacks
// something, it describes that in a Need, and is run again once the dispatcher has supplied it. MPI
// reuses handles, so rows are kept when a handle is freed, and a steady program has no Needs.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <memory_resource>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/clients/mpi/calls.hpp"
#include "engine/clients/mpi/library.hpp"
#include "engine/clients/mpi/query.hpp"
#include "engine/core/branch_hints.hpp"
#include "engine/core/byte_hash.hpp"
#include "engine/thread/thread.hpp"
#include "engine/tree/context.hpp"

namespace eaves::engine::mpi {

// The world rank of each process that a communicator can address. It is empty for the world itself.
using Peers = std::vector<std::int32_t>;

inline std::int32_t world_rank(const Peers* peers, std::int32_t rank) {
  if (rarely(peers == nullptr) || rarely(rank < 0)) return no_peer;
  if (peers->empty()) return rank;
  return rank < std::ssize(*peers) ? (*peers)[rank] : no_peer;
}

// An epoch is the number of handles freed so far. Another thread may free a handle while a call
// uses it. MPI can then no longer be asked about it, so that call goes by what was known before.
using Epoch = std::uint64_t;

struct Known {
  static constexpr Epoch for_now = ~Epoch{0};

  Epoch until = 0;  // the row is valid for calls that began in this epoch or earlier
};

struct Datatype : Known {
  std::int64_t bytes = 0;
};

struct Communicator : Known {
  bool is_inter = false;
  std::int32_t rank = 0;
  std::int32_t size = 0;
  std::int32_t remote_size = 0;  // its own, unless it is an intercommunicator
  // For each neighbour in the topology, whether it is a process. Beyond a grid's edge it is not.
  std::vector<std::uint8_t> sources;
  std::vector<std::uint8_t> destinations;
  const Peers* peers = nullptr;  // once a message has needed them
  // These are for events, and are known along with the peers.
  const Peers* members = nullptr;  // of both groups, if it is an intercommunicator
  std::uint32_t index = 0;         // into State::communicator_ids
  std::uint32_t collectives = 0;   // so far
};

// How many messages have gone to and come from one rank, by a hash of communicator and tag.
struct Channels {
  static constexpr std::uint32_t count = 61;

  // For a key below 2^26 this is key % count, at a third of the cost.
  static constexpr std::size_t slot_of(std::uint32_t key) {
    const std::uint32_t fraction = key * (UINT32_MAX / count + 1);
    return std::uint64_t{fraction} * count >> 32;
  }

  std::array<std::uint32_t, count> sent{};
  std::array<std::uint32_t, count> received{};
};

// A receive whose status will tell who sent how much.
struct Receive {
  Context* context = nullptr;  // the one that posted it; null unless it is under way
  const Peers* peers = nullptr;
  std::uint64_t serial = 0;  // tells it from a later use of its handle
};

struct Request {
  // Assigning a whole Request would take a string instruction, which is slow to start.
  void clear() {
    receive = {};
    starts_receive = false;
    peer = no_peer;
    volume = {};
    operation.kind = Event::Kind::none;
    operation.request = 0;
  }

  Receive receive;
  // These say what each start of a persistent request does.
  bool starts_receive = false;
  std::int32_t peer = no_peer;
  Volume volume;
  Event operation;  // its `request` is 0 unless it is under way
};

struct Need {
  enum class Kind : std::uint8_t {
    nothing,
    room,  // in the call, for `key` requests
    request,
    message,
    log,       // room for `key` events
    channels,  // for the peer `key`
    counters,  // for `context` and the peer `key`
    datatype,
    communicator,
    peers,
    world,             // the rank and size that MPI gives this process
    no_op,             // the handle of MPI_NO_OP
    new_communicator,  // everything about the communicator that the call has made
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
    Event* source;  // of `operation`; null unless that is under way
    Event operation;
  };

  const CallHook* hook = nullptr;
  Context* context = nullptr;
  Address stack = 0;  // after its return
  Address return_address = 0;
  Epoch epoch = 0;
  std::array<std::uint64_t, Operation::most_arguments> arguments{};
  Handle freed = 0;
  const Peers* peers = nullptr;  // of its message
  // The requests that are done with, so that a retry after a Need neither loses nor repeats one.
  std::int32_t recorded = 0;
  bool is_to_count = false;  // whether its return has yet to be counted

  // These are for its events.
  std::int64_t began = 0;
  std::int64_t ended = 0;
  std::int32_t logged = 0;  // like `recorded`
  Volume volume;            // of a collective operation

  std::span<Awaited> awaited;
  std::int32_t awaited_count = 0;
  // These replace MPI_STATUS_IGNORE. They are never freed, since MPI may still write to those of a
  // call that seemed to be abandoned.
  std::span<StandardStatus> statuses;
};

struct State;

// The hooked calls that one thread is in. They nest only through callbacks.
struct Calls {
  static constexpr std::size_t deepest = 8;

  explicit Calls(State& of_process) : state(of_process) {}

  [[nodiscard]] bool is_empty() const { return next == stack.data(); }
  [[nodiscard]] bool is_full() const { return next == stack.data() + deepest; }
  [[nodiscard]] Call& top() const { return next[-1]; }

  std::array<Call, deepest> stack;
  State& state;
  Call* next = stack.data();  // the first that is not in use
  Need need;

  // The query about the top call, if one is running, and the thread's state to restore after it.
  Query query;
  Registers registers{};
  std::uint64_t flags = 0;
  Context* context = nullptr;
  Move move;
};

// A hash table that remembers where its recent rows are, which saves a division and a few loads for
// each of the several look-ups of a call. Rows are never erased.
template <typename Row>
class Rows {
 public:
  Row& operator[](std::uint64_t key) { return rows_[key]; }

  // Returns null if there is no such row.
  Row* find(std::uint64_t key) {
    Recent& recent = recent_[byte_hash(key)];
    if (usually(recent.key == key) && usually(recent.row != nullptr)) return recent.row;
    const auto found = rows_.find(key);
    if (found == rows_.end()) return nullptr;
    recent = {key, &found->second};
    return recent.row;
  }

 private:
  struct Recent {
    std::uint64_t key = 0;
    Row* row = nullptr;
  };

  std::unordered_map<std::uint64_t, Row> rows_;
  std::array<Recent, byte_hashes> recent_;
};

struct State {
  static std::uint64_t key_of(const Context& context, std::int32_t peer) {
    return std::uint64_t{context.id.index} << 32 | static_cast<std::uint32_t>(peer);
  }

  Library library;
  std::set<const Routine*> named;  // in the journal
  std::set<const Routine*> callbacks;
  std::set<std::string_view> missing_functions;  // functions that a static link left out
  std::pmr::monotonic_buffer_resource memory;

  Epoch epoch = 1;
  bool has_threads = false;   // whether several threads may call MPI at once
  std::uint32_t callers = 0;  // the threads that have called it
  std::uint64_t receives = 0;
  std::int32_t world_rank = no_peer;
  std::optional<Handle> no_op;  // once MPI has been asked for it
  Rows<Datatype> datatypes;
  Rows<Communicator> communicators;
  std::set<Peers> peers;
  Rows<Request> requests;
  Rows<const Peers*> messages;
  Rows<Counter> volumes;  // the first of each, by key_of()

  // These are for events.
  std::vector<std::unique_ptr<Channels>> channels;  // by world rank
  std::vector<std::uint64_t> communicator_ids{0};   // the world is the first
  struct Group {
    std::uint32_t index;
    std::uint32_t communicators = 0;
  };
  std::map<const Peers*, Group> groups;
  std::uint32_t started_requests = 0;
};

}  // namespace eaves::engine::mpi
