// Logs a hooked MPI call, with the messages and collective operations that it starts or completes.
// All this needs the engine's lock, and is compiled into the fast path's code for each call.
#pragma once

#include "engine/clients/mpi/arguments.hpp"

namespace eaves::engine::mpi {

// Stages the operations of a call that has succeeded. It may leave a Need, and is then run again.
// Each function stages at most one event for each step of `call.logged`, and changes nothing before
// all that the event needs is known.
class OperationLogger {
 public:
  explicit OperationLogger(Arguments& arguments)
      : a_(arguments), call_(arguments.call), state_(arguments.state) {}

  void log() {
    using Kind = Operation::Kind;
    switch (a_.operation.kind) {
      case Kind::exchange: return exchange();
      case Kind::probe: return arrival(Event::Kind::receive);
      case Kind::peek: return arrival(Event::Kind::probe);
      case Kind::start: return start();
      case Kind::complete: return complete();
      default:
        if (a_.has(Role::parent) || a_.operation.is_collective()) collective();
    }
  }

 private:
  static constexpr std::uint8_t blocking = Event::starts | Event::completes;

  bool has_room() {
    if (!a_.thread.events.has_room(1)) a_.require(Need::Kind::log, 1);
    return a_.is_complete();
  }

  void stage(const Event& event) {
    if (usually(a_.thread.events.staged() < EventLog::most_per_call)) a_.thread.events.stage(event);
  }

  // Returns the counter of a message's sequence, or null while a Need is open.
  std::uint32_t* sequence_of(const Event& message) {
    const auto peer = static_cast<std::size_t>(message.peer);
    if (rarely(peer >= state_.channels.size()) || rarely(!state_.channels[peer]))
      a_.require(Need::Kind::channels, peer);
    if (!has_room()) return nullptr;
    Channels& channels = *state_.channels[peer];
    auto& sequences = message.kind == Event::Kind::send ? channels.sent : channels.received;
    const auto key = static_cast<std::uint32_t>(state_.communicator_ids[message.communicator]) +
                     static_cast<std::uint32_t>(message.tag);
    return &sequences[Channels::slot_of(key)];
  }

  // These three return false while a Need is open.
  bool stage_message(Event& message) {
    if (rarely(message.peer == no_peer)) return a_.is_complete();
    std::uint32_t* sequence = sequence_of(message);
    if (sequence == nullptr) return false;
    message.sequence = *sequence;
    if (message.kind != Event::Kind::probe) ++*sequence;
    stage(message);
    return true;
  }

  bool stage_start(Event& operation) {
    if (!has_room()) return false;
    Event started = operation;
    started.flags = Event::starts;
    started.request = ++state_.started_requests;
    if (started.kind == Event::Kind::send) {
      if (!stage_message(started)) return false;
    } else {
      if (started.kind == Event::Kind::receive) started.sequence = started.request;
      if (started.ordinal != 0) ++started.sequence;
      stage(started);
    }
    operation = started;
    if (started.kind != Event::Kind::collective) operation.other = call_.began;
    return true;
  }

  // The operation is kept with the call's request, and is started unless that is persistent.
  bool keep_with_request(Event operation) {
    Request* request = a_.own_request();
    if (!a_.is_complete() || (!a_.operation.persistent && !stage_start(operation))) return false;
    request->operation = operation;
    return true;
  }

  void exchange() {
    const Operation& operation = a_.operation;
    // A matched message was logged with its probe. Partitioned ones match in an order of their own.
    if (!a_.has(Role::communicator) || a_.has(Role::partitions)) return forget_request();
    const bool sends = a_.names_process(Role::destination);
    const bool receives = a_.names_process(Role::source);
    if (!sends && !receives) return forget_request();
    const Communicator* group = a_.addressable_communicator(Role::communicator);
    if (!a_.is_complete()) return;

    const std::uint8_t flags = operation.as_posted ? std::uint8_t{Event::starts} : blocking;
    if (sends && usually(call_.logged == 0)) {
      Event message{.bytes = a_.sent(),
                    .peer = world_rank(group->peers, a_.integer(Role::destination)),
                    .tag = a_.integer(Role::send_tag),
                    .communicator = group->index,
                    .kind = Event::Kind::send,
                    .flags = flags};
      if (!(a_.has(Role::requests) ? keep_with_request(message) : stage_message(message))) return;
      call_.logged = 1;
    }
    if (!receives) return;
    Event message{.communicator = group->index, .kind = Event::Kind::receive, .flags = flags};
    if (a_.has(Role::requests)) return void(keep_with_request(message));
    if (!operation.as_posted) return arrival(Event::Kind::receive);
    message.peer = world_rank(group->peers, a_.integer(Role::source));
    message.tag = a_.integer(Role::receive_tag);
    message.bytes = a_.received();
    stage_message(message);
  }

  void forget_request() {
    if (!a_.has(Role::requests)) return;
    if (Request* request = state_.requests.find(a_.handle_at(Role::requests)))
      request->operation = {};
  }

  bool stage_arrival(Event message, const Peers* peers, std::int32_t status_index) {
    const Status status = a_.status(status_index);
    message.peer = world_rank(peers, status.source);
    message.tag = status.tag;
    message.bytes = status.bytes;
    return stage_message(message);
  }

  void arrival(Event::Kind kind) {
    if (!a_.names_process(Role::source)) return;
    const Communicator* group = a_.addressable_communicator(Role::communicator);
    if (!a_.is_complete()) return;
    stage_arrival({.communicator = group->index, .kind = kind, .flags = blocking}, group->peers, 0);
  }

  void collective() {
    using Kind = Operation::Kind;
    const bool moves_data = !a_.has(Role::parent);
    Communicator* group =
        a_.addressable_communicator(moves_data ? Role::communicator : Role::parent);
    const Volume volume = moves_data ? call_.volume : Volume{};
    if (!has_room()) return;
    Event event{.other = volume.bytes_received,
                .bytes = volume.bytes_sent,
                .tag = Event::all_to_all,
                .communicator = group->index,
                .sequence = group->collectives,
                .kind = Event::Kind::collective,
                .flags = blocking};
    const Kind kind = a_.operation.kind;
    // A member need not wait for those from which it gets nothing.
    const bool may_skip = a_.has(Role::send_counts) || a_.has(Role::receive_counts) ||
                          (volume.bytes == 0 && kind != Kind::barrier);
    if (group->is_inter || a_.operation.is_partial || (may_skip && !a_.has(Role::root))) {
      event.tag = Event::partial;
    } else if (a_.has(Role::root)) {
      const bool spreads = kind == Kind::broadcast || kind == Kind::scatter;
      event.tag = spreads ? Event::from_root : Event::to_root;
      if (may_skip) event.tag = Event::partial;
      event.peer = world_rank(group->peers, a_.integer(Role::root));
    }
    // Persistent operations may be started in any order, so each has a sequence of its own.
    if (a_.operation.persistent) event.ordinal = group->collectives + 1;
    if (!a_.has(Role::requests)) {
      stage(event);
    } else if (!keep_with_request(event)) {
      return;
    }
    ++group->collectives;
  }

  void start() {
    for (; call_.logged < a_.request_count(); ++call_.logged) {
      Request* request = state_.requests.find(a_.handle_at(Role::requests, call_.logged));
      if (request == nullptr) continue;
      Event& operation = request->operation;
      if (operation.kind != Event::Kind::none && !stage_start(operation)) return;
    }
  }

  void complete() {
    for (const std::int32_t statuses = a_.completed(); call_.logged < statuses; ++call_.logged) {
      const std::int32_t index = a_.completed_request(call_.logged);
      if (index < 0 || index >= call_.awaited_count) continue;
      const Call::Awaited& awaited = call_.awaited[index];
      if (awaited.source == nullptr) continue;
      Event event = awaited.operation;
      event.flags = Event::completes;
      if (event.kind == Event::Kind::receive) {
        if (awaited.request == nullptr) continue;
        if (!stage_arrival(event, awaited.receive.peers, call_.logged)) return;
      } else {
        if (!has_room()) return;
        if (event.kind == Event::Kind::collective || event.peer != no_peer) stage(event);
      }
      if (awaited.source->request == event.request) awaited.source->request = 0;
    }
  }

  Arguments& a_;
  Call& call_;
  State& state_;
};

// Call this last at the entry of the thread's outermost call. The log must have room for it.
inline void log_entry(EventLog& log, const Call& call, const Operation& operation) {
  if (operation.is_test) return log.begin_test(call.context->id, call.began);
  const Event::Kind kind = operation.kind == Operation::Kind::initialise ? Event::Kind::init
                           : operation.kind == Operation::Kind::finalise ? Event::Kind::finalize
                                                                         : Event::Kind::call;
  log.begin(kind, call.context->id, call.began);
}

// Call this at the return of the thread's outermost call.
inline void log_return(EventLog& log, const Call& call, const Operation& operation) {
  if (rarely(!log.pending().is_mpi()) || rarely(log.pending().kind == Event::Kind::none)) return;
  if (operation.is_test && log.staged() == 0) {
    log.pending().end = call.ended;
  } else {
    log.finish(call.ended);
  }
}

}  // namespace eaves::engine::mpi
