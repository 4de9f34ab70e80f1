// This file is part of the fast path (dispatch/follow.hpp).
#include "engine/clients/mpi/calls.hpp"

#include "engine/clients/mpi/arguments.hpp"
#include "engine/clients/mpi/events.hpp"
#include "engine/core/safe_copy.hpp"
#include "engine/engine.hpp"

namespace eaves::engine::mpi {
namespace {

using Kind = Operation::Kind;

template <typename Row>
void expire(State& state, Rows<Row>& rows, Handle handle) {
  if (Row* row = rows.find(handle)) row->until = state.epoch;
  ++state.epoch;
}

// This runs at the entry and again at the return, since a callback may use the handle in between.
void forget_freed(State& state, const Call& call) {
  if (call.hook->operation->kind == Kind::free_type)
    return expire(state, state.datatypes, call.freed);
  expire(state, state.communicators, call.freed);
}

class CallEntry : public Arguments {
 public:
  using Arguments::Arguments;

  // Returns whether there will be anything to count at the call's return.
  bool prepare() {
    read_arguments();
    switch (operation.kind) {
      case Kind::complete: return await_receives();
      case Kind::free_request:
        if (Request* request = state.requests.find(handle_at(Role::requests))) request->clear();
        return false;
      case Kind::free_type:
      case Kind::free_communicator:
        call.freed = handle_at(Role::subject);
        forget_freed(state, call);
        return true;
      case Kind::initialise:
        state.has_threads =
            has(Role::thread_level) && integer(Role::thread_level) == abi.thread_multiple;
        return true;
      case Kind::finalise:
      case Kind::other: return false;
      case Kind::new_communicator: return state.has_threads || thread.events.is_wanted();
      default: break;
    }
    if (operation.kind == Kind::exchange && has(Role::message)) {
      const Peers** message = state.messages.find(handle_at(Role::message));
      if (message == nullptr) return false;  // MPI_MESSAGE_NO_PROC
      call.peers = *message;
    }
    return !has(Role::statuses) || provide_statuses(1);
  }

 private:
  void read_arguments() {
    constexpr std::size_t in_registers = argument_registers.size();
#pragma GCC unroll 6
    for (std::size_t i = 0; i < in_registers; ++i)
      call.arguments[i] = thread.regs[argument_registers[i]];
    for (std::size_t i = in_registers; i < operation.arguments; ++i)
      call.arguments[i] = read<std::uint64_t>(call.stack + (i - in_registers) * sizeof(Address));
    call.return_address = read<Address>(call.stack - sizeof(Address));
  }

  bool has_room(std::int32_t requests) {
    if (rarely(std::ssize(call.awaited) < requests)) require(Need::Kind::room, requests);
    return is_complete();
  }

  bool await_receives() {
    const std::int32_t count = request_count();
    bool any = false;
    for (std::int32_t i = 0; i < count; ++i) {
      const Handle request_handle = handle_at(Role::requests, i);
      if (request_handle == 0) return false;  // an error, which MPI will report
      if (!has_room(i + 1)) return false;
      Call::Awaited& awaited = call.awaited[i];
      Request* request = state.requests.find(request_handle);
      awaited.handle = request_handle;
      awaited.request =
          request != nullptr && request->receive.context != nullptr ? request : nullptr;
      awaited.source =
          request != nullptr && request->operation.request != 0 ? &request->operation : nullptr;
      if (awaited.request != nullptr) awaited.receive = request->receive;
      if (awaited.source != nullptr) awaited.operation = request->operation;
      any = any || awaited.request != nullptr;
    }
    call.awaited_count = count;
    return any && provide_statuses(count);
  }

  // Replaces MPI_STATUS_IGNORE by the engine's own statuses, which is the only change made to a
  // call. The ABI lets a callee overwrite its arguments on the stack, so the caller cannot notice.
  bool provide_statuses(std::int32_t count) {
    if (argument(Role::statuses) != abi.no_status) return true;
    if (!has_room(count)) return false;
    const std::size_t index = operation.index_of(Role::statuses);
    const Address ours = call.arguments[index] = word(call.statuses.data());
    if (index < argument_registers.size()) {
      thread.regs[argument_registers[index]] = ours;
      return true;
    }
    // The page of the return address is known to be writable, and safe_write() is slow.
    const Address slot = call.stack + (index - argument_registers.size()) * sizeof(Address);
    if (rarely(slot - align_down(call.stack - sizeof(Address)) > page_bytes - sizeof ours))
      return safe_write(slot, ours);
    *pointer_to<Address>(slot) = ours;
    return true;
  }
};

class CallReturn : public Arguments {
 public:
  using Arguments::Arguments;

  [[nodiscard]] bool has_failed() const {
    return rarely(static_cast<std::int32_t>(thread.regs[rax]) != 0);
  }
  [[nodiscard]] bool has_succeeded() const {
    return !has_failed() && !(has(Role::flag) && element<std::int32_t>(Role::flag) == 0);
  }

  void record() {
    const Kind kind = operation.kind;
    if (kind == Kind::free_type || kind == Kind::free_communicator)
      return forget_freed(state, call);
    if (has_failed() && kind == Kind::complete) drop_failed_receives();
    if (!has_succeeded()) return;
    switch (kind) {
      case Kind::exchange: return exchange();
      // New handles are looked up at once: another thread may free them during their first use.
      case Kind::new_type: return void(datatype(handle_at(Role::subject)));
      case Kind::new_communicator:
        if (call.recorded == 0) require(Need::Kind::new_communicator, handle_at(Role::subject));
        return;
      case Kind::initialise:
        if (call.recorded == 0) require(Need::Kind::world, 0);
        return;
      case Kind::probe: return probe();
      case Kind::start: return start();
      case Kind::complete: return complete();
      case Kind::peek: return;
      default: return record_or_keep({no_peer, call.volume = volume_of(*this)});
    }
  }

 private:
  struct Item {
    std::int32_t peer = no_peer;
    Volume volume;

    [[nodiscard]] bool is_empty() const {
      return volume.messages_sent == 0 && volume.messages_received == 0 && volume.bytes == 0;
    }
  };

  static Item arrival(const Peers* peers, std::int32_t source, std::int64_t bytes) {
    return {world_rank(peers, source),
            {.messages_received = 1, .bytes_received = bytes, .bytes = bytes}};
  }

  Item arrival_by_status(const Peers* peers, std::int32_t index) {
    const Status arrived = status(index);
    return arrived.source != no_peer ? arrival(peers, arrived.source, arrived.bytes) : Item{};
  }

  const Peers* peers() {
    if (!has(Role::communicator)) return call.peers;
    const Communicator* group = addressable_communicator(Role::communicator);
    return group != nullptr ? group->peers : nullptr;
  }

  // Returns zero if there is nothing to count, or if the counters do not exist yet.
  Counter counters_for(const Context& context, const Item& item) {
    if (item.is_empty() || !is_complete()) return 0;
    if (const Counter* first = state.volumes.find(State::key_of(context, item.peer))) return *first;
    require(Need::Kind::counters, static_cast<std::uint32_t>(item.peer), &context);
    return 0;
  }

  void add(Counter first, const Item& item) {
    if (first != 0 && is_complete())
      *pointer_to<Volume>(word(&thread.counter(first))) += item.volume;
  }

  // Returns null while a Need is open.
  Request* new_request() {
    Request* request = own_request();
    if (!is_complete()) return nullptr;
    request->clear();
    return request;
  }

  void record_or_keep(const Item& item) {
    if (!operation.persistent) return add(counters_for(*call.context, item), item);
    if (Request* request = new_request()) {
      request->peer = item.peer;
      request->volume = item.volume;
    }
  }

  void exchange() {
    const bool sends = names_process(Role::destination);
    const bool receives = names_process(Role::source) || has(Role::message);
    if (!sends && !receives) return;
    const Peers* group = peers();
    Item out;
    Item in;
    if (sends) {
      const std::int64_t bytes = sent();
      out = {world_rank(group, integer(Role::destination)),
             {.messages_sent = 1, .bytes_sent = bytes, .bytes = bytes}};
    }
    if (receives && operation.as_posted) {
      in = arrival(group, integer(Role::source), received());
    } else if (receives && has(Role::statuses)) {
      in = arrival_by_status(group, 0);
    } else if (receives) {
      return post_receive(group);
    }
    if (!sends || !receives) return record_or_keep(sends ? out : in);
    const Counter for_out = counters_for(*call.context, out);
    add(counters_for(*call.context, in), in);
    add(for_out, out);
  }

  void post_receive(const Peers* group) {
    Request* request = new_request();
    if (request == nullptr) return;
    request->starts_receive = operation.persistent;
    request->receive = {request->starts_receive ? nullptr : call.context, group, ++state.receives};
  }

  void probe() {
    if (!names_process(Role::source)) return;
    const Peers* group = peers();
    const Peers** message = row(state.messages, handle_at(Role::message), Need::Kind::message);
    if (is_complete()) *message = group;
  }

  void start() {
    for (; call.recorded < request_count(); ++call.recorded) {
      Request* request = state.requests.find(handle_at(Role::requests, call.recorded));
      if (request == nullptr) continue;
      if (request->starts_receive) request->receive.context = call.context;
      const Item item{request->peer, request->volume};
      add(counters_for(*call.context, item), item);
      if (!is_complete()) return;
    }
  }

  static void close(const Call::Awaited& awaited) {
    Receive& receive = awaited.request->receive;
    if (receive.serial == awaited.receive.serial) receive.context = nullptr;
  }

  void complete() {
    const std::int32_t requests = request_count();
    for (const std::int32_t statuses = completed(); call.recorded < statuses; ++call.recorded) {
      const std::int32_t index = completed_request(call.recorded);
      if (index < 0 || index >= requests || call.awaited[index].request == nullptr) continue;
      const Call::Awaited& awaited = call.awaited[index];
      const Item item = arrival_by_status(awaited.receive.peers, call.recorded);
      add(counters_for(*awaited.receive.context, item), item);
      if (!is_complete()) return;
      close(awaited);
    }
  }

  void drop_failed_receives() {
    for (std::int32_t i = 0; i < request_count(); ++i) {
      const Call::Awaited& awaited = call.awaited[i];
      if (awaited.request != nullptr && handle_at(Role::requests, i) != awaited.handle)
        close(awaited);
    }
  }
};

// Pops the calls that are over, including any that an error handler has jumped out of.
void pop_calls(Calls& calls, Address stack) {
  while (!calls.is_empty() && calls.top().stack <= stack) --calls.next;
}

void await_top(Thread& thread, Calls& calls, const Hook& hook) {
  if (calls.is_empty()) return thread.await_return(hook, 0);
  thread.await_return(*calls.top().hook, calls.top().stack);
}

bool begin_as(const Operation& operation, Thread& thread, Calls& calls, const Link& link) {
  if (rarely(bool{calls.query})) return true;  // this is a signal handler's call
  const Address stack = thread.regs[rsp] + sizeof(Address);
  if (rarely(!calls.is_empty())) {
    pop_calls(calls, stack);
    if (calls.is_full()) return true;
  }
  const bool is_logged = usually(thread.events.is_wanted());
  if (is_logged && !thread.events.has_room(1)) {
    calls.need = {Need::Kind::log, 1};
    return false;
  }

  const bool is_outermost = calls.is_empty();
  Call& call = *calls.next;
  call.hook = static_cast<const CallHook*>(link.hook);
  call.context = link.context;
  call.stack = stack;
  call.epoch = calls.state.epoch;
  call.recorded = call.logged = call.awaited_count = 0;
  calls.need.kind = Need::Kind::nothing;
  CallEntry entry(thread, calls, call, operation);
  call.is_to_count = entry.prepare();
  if (!entry.is_complete()) return false;
  if (!call.is_to_count && !is_logged) {
    await_top(thread, calls, *call.hook);
    return true;
  }
  ++calls.next;
  thread.await_return(*call.hook, stack);
  if (is_logged) {
    call.began = now_ticks();
    call.ended = 0;
    if (usually(is_outermost)) log_entry(thread.events, call, operation);
  }
  return true;
}

// Counts what the call has moved, and stages its events. Returns false if that has left a Need.
bool account_for(CallReturn& exit, bool is_logged) {
  if (usually(exit.call.is_to_count)) exit.record();
  if (!exit.is_complete()) return false;
  exit.call.is_to_count = false;
  if (!is_logged) return true;
  // A forked child has no log yet.
  if (!exit.thread.events.has_room(0)) exit.require(Need::Kind::log, 1);
  if (exit.is_complete() && exit.has_succeeded()) OperationLogger(exit).log();
  return exit.is_complete();
}

bool end_as(const Operation& operation, Thread& thread, Calls& calls) {
  Call& call = calls.top();
  const bool is_outermost = &call == calls.stack.data();
  const bool is_logged = usually(thread.events.is_wanted());
  if (is_logged && usually(call.ended == 0)) call.ended = now_ticks();
  calls.need.kind = Need::Kind::nothing;
  if (usually(thread.target == call.return_address)) {
    CallReturn exit(thread, calls, call, operation);
    if (!account_for(exit, is_logged)) return false;
    if (is_logged && usually(is_outermost)) log_return(thread.events, call, operation);
  }
  if (usually(is_outermost)) {
    calls.next = &call;
    thread.end_awaited_return();
    return true;
  }
  pop_calls(calls, thread.regs[rsp]);
  await_top(thread, calls, *call.hook);
  return true;
}

// The commonest operations each have a copy of the code above, in which the compiler has answered
// all questions about their arguments. That leaves half of the instructions.
// GCC 12 does not fold an array whose type is deduced.
constexpr std::array<Operation, 8> common_operations{
    Operation::with(Kind::exchange, send_letters),
    Operation::with(Kind::exchange, receive_letters),
    Operation::with(Kind::exchange, start_send_letters),
    Operation::with(Kind::exchange, start_receive_letters),
    Operation::with(Kind::exchange, send_receive_letters),
    Operation::with(Kind::complete, wait_letters),
    Operation::with(Kind::complete, wait_all_letters),
    Operation::with(Kind::all_reduce, all_reduce_letters)};
constexpr std::size_t any_operation = common_operations.size();

template <std::size_t index>
[[gnu::flatten, gnu::hot, gnu::noinline]] bool begin(Thread& thread, const Link& link,
                                                     Calls& calls) {
  if constexpr (index != any_operation)
    return begin_as(common_operations[index], thread, calls, link);
  return begin_as(*static_cast<const CallHook*>(link.hook)->operation, thread, calls, link);
}

template <std::size_t index>
[[gnu::flatten, gnu::hot, gnu::noinline]] bool end(Thread& thread, Calls& calls) {
  if constexpr (index != any_operation) return end_as(common_operations[index], thread, calls);
  return end_as(*calls.top().hook->operation, thread, calls);
}

template <auto function, typename... Args>
[[gnu::flatten, gnu::noinline]] bool with_lock(Thread& thread, Args&... args) {
  const Locked locked(thread.engine->lock);
  return function(thread, args...);
}

// The lock would be a fifth of the cost of a call. Without MPI_THREAD_MULTIPLE, a second thread may
// make its first call only while the first is in none.
bool needs_lock(const State& state) { return state.has_threads || state.callers > 1; }

template <std::size_t index>
[[gnu::flatten, gnu::hot]] bool try_enter(Thread& thread, const Link& link) {
  Calls* calls = state_of<Calls>(thread);
  if (rarely(calls == nullptr)) return false;
  if (needs_lock(calls->state)) return with_lock<begin<index>>(thread, link, *calls);
  return begin<index>(thread, link, *calls);
}

template <std::size_t index>
[[gnu::flatten, gnu::hot]] bool try_leave(Thread& thread) {
  Calls& calls = *state_of<Calls>(thread);
  if (rarely(bool{calls.query})) return false;
  if (needs_lock(calls.state)) return with_lock<end<index>>(thread, calls);
  return end<index>(thread, calls);
}

template <std::size_t index = 0>
void choose_fast_path(CallHook& hook) {
  if constexpr (index != any_operation) {
    if (*hook.operation != common_operations[index]) return choose_fast_path<index + 1>(hook);
  }
  hook.try_enter = try_enter<index>;
  hook.try_leave = try_leave<index>;
}

}  // namespace

bool begin_call(Thread& thread, const Link& link) {
  return begin<any_operation>(thread, link, *state_of<Calls>(thread));
}

bool end_call(Thread& thread) { return end<any_operation>(thread, *state_of<Calls>(thread)); }

void add_fast_path(CallHook& hook) { choose_fast_path(hook); }

}  // namespace eaves::engine::mpi
