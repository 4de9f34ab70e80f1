// Reads what the arguments of one call stand for, without allocating. A value that is not known yet
// reads as zero and leaves a Need (state.hpp). A caller therefore works everything out first, and
// records it only if is_complete() is still true.
#pragma once

#include <utility>

#include "engine/clients/mpi/state.hpp"
#include "engine/core/safe_copy.hpp"

namespace eaves::engine::mpi {

// What an MPI_Status says. A message that was cancelled, or that had no sender, has no source.
struct Status {
  std::int32_t source = no_peer;
  std::int32_t tag = 0;
  std::int64_t bytes = 0;
};

class Arguments {
 public:
  // The operation is the call's own. It is passed apart so that it can be a constant.
  Arguments(Thread& of_thread, Calls& calls, Call& of_call, const Operation& its_operation)
      : thread(of_thread),
        state(calls.state),
        abi(*state.library.abi),
        call(of_call),
        operation(its_operation),
        need_(calls.need),
        readable_page_(align_down(call.stack - sizeof(Address))) {}

  [[nodiscard]] bool has(Role role) const { return operation.has(role); }
  [[nodiscard]] std::uint64_t argument(Role role) const {
    return call.arguments[operation.index_of(role)];
  }
  [[nodiscard]] std::int32_t integer(Role role) const {
    return static_cast<std::int32_t>(argument(role));
  }
  [[nodiscard]] std::int32_t request_count() const {
    return has(Role::request_count) ? integer(Role::request_count) : 1;
  }

  [[nodiscard]] bool is_complete() const { return usually(need_.kind == Need::Kind::nothing); }
  void require(Need::Kind kind, std::uint64_t key, const Context* context = nullptr) {
    if (is_complete()) need_ = {kind, key, context};
  }

  // Returns zero if the address cannot be read. A page is tried only once, and with the slow
  // safe_read() only if the word there is zero.
  template <typename T>
  [[nodiscard]] T read(Address address) const {
    if (usually(address - readable_page_ <= page_bytes - sizeof(T) ||
                address - word(call.statuses.data()) < call.statuses.size_bytes()))
      return *pointer_to<T>(address);
    if (address % page_bytes <= page_bytes - sizeof(T) &&
        safe_load(align_down(address, sizeof(Address))) != 0) {
      readable_page_ = align_down(address);
      return *pointer_to<T>(address);
    }
    T value{};
    if (!safe_read(value, address)) return {};
    readable_page_ = align_down(address);
    return value;
  }
  // An element of the array that an argument points to.
  template <typename T>
  [[nodiscard]] T element(Role role, std::int64_t index = 0) const {
    return read<T>(argument(role) + index * sizeof(T));
  }

  [[nodiscard]] Handle handle(Role role) const { return abi.handle_in(argument(role)); }
  [[nodiscard]] Handle handle_at(Role role, std::int64_t index = 0) const {
    return abi.handle_bytes == sizeof(Handle) ? element<Handle>(role, index)
                                              : element<std::uint32_t>(role, index);
  }

  // Returns null, and leaves a Need, if there is no such row yet.
  template <typename Row>
  Row* row(Rows<Row>& rows, Handle key, Need::Kind need) {
    Row* found = rows.find(key);
    if (rarely(found == nullptr)) require(need, key);
    return found;
  }

  Communicator* communicator(Role role = Role::communicator) {
    return known(state.communicators, handle(role), Need::Kind::communicator);
  }

  // The same, and its peers are known too, unless another thread has freed it meanwhile.
  Communicator* addressable_communicator(Role role) {
    if (role == Role::communicator && addressable_ != nullptr) return addressable_;
    Communicator* group = communicator(role);
    if (role == Role::communicator) addressable_ = group;
    if (group != nullptr && rarely(group->peers == nullptr) && group->until == Known::for_now)
      require(Need::Kind::peers, handle(role));
    return group;
  }

  // The request that the call has made.
  Request* own_request() {
    if (request_ == nullptr)
      request_ = row(state.requests, handle_at(Role::requests), Need::Kind::request);
    return request_;
  }

  [[nodiscard]] bool names_process(Role role) const {
    return has(role) && usually(integer(role) != abi.null_process);
  }

  Status status(std::int32_t index) {
    if (std::exchange(status_index_, index) != index) status_ = read_status(index);
    return status_;
  }

  // How many requests a call has completed, and the index of the one with a given status.
  [[nodiscard]] std::int32_t completed() const {
    if (has(Role::indices)) return element<std::int32_t>(Role::completed);
    return has(Role::index) ? 1 : request_count();
  }
  [[nodiscard]] std::int32_t completed_request(std::int32_t status) const {
    if (has(Role::indices)) return element<std::int32_t>(Role::indices, status);
    return has(Role::index) ? element<std::int32_t>(Role::index) : status;
  }

  const Datatype* datatype(Handle type) {
    return known(state.datatypes, type, Need::Kind::datatype);
  }

  // Whether the call's reduction is MPI_NO_OP.
  bool is_no_op() {
    if (!has(Role::reduction)) return false;
    if (abi.no_op == 0 && !state.no_op) require(Need::Kind::no_op, 0);
    return handle(Role::reduction) == state.no_op.value_or(abi.no_op);
  }

  // The bytes of one block, where a call has one for each process.
  std::int64_t sent(std::int32_t block = 0) {
    if (block == 0 && first_sent_ != 0) return first_sent_;
    const std::int64_t size =
        bytes({Role::send_count, Role::send_counts, Role::send_type, Role::send_types}, block);
    if (block == 0) first_sent_ = size;
    return size;
  }
  std::int64_t received(std::int32_t block = 0) {
    if (operation.in_place) return sent();
    return bytes(
        {Role::receive_count, Role::receive_counts, Role::receive_type, Role::receive_types},
        block);
  }

  Thread& thread;
  State& state;
  const Abi& abi;
  Call& call;
  const Operation& operation;

 private:
  struct Buffer {
    Role count;
    Role counts;
    Role type;
    Role types;
  };

  [[nodiscard]] Status read_status(std::int32_t index) const {
    if (&abi == &open_mpi) {
      const auto status = element<OpenMpiStatus>(Role::statuses, index);
      if (rarely(status.cancelled != 0) || rarely(status.source < 0)) return {};
      return {status.source, status.tag, status.bytes};
    }
    if (&abi == &standard_abi)
      return status_in_mpich(element<StandardStatus>(Role::statuses, index));
    return status_in_mpich(element<MpichStatus>(Role::statuses, index));
  }

  static Status status_in_mpich(const auto& status) {
    if (rarely((status.high_bytes_and_cancelled & 1) != 0) || rarely(status.source < 0)) return {};
    return {status.source, status.tag,
            std::int64_t{status.high_bytes_and_cancelled >> 1} << 32 | status.low_bytes};
  }

  template <typename Row>
  Row* known(Rows<Row>& rows, Handle key, Need::Kind need) {
    Row* found = row(rows, key, need);
    if (usually(found != nullptr) && usually(found->until >= call.epoch)) return found;
    require(need, key);
    return nullptr;
  }

  [[nodiscard]] std::int64_t count(Buffer buffer, std::int32_t block) const {
    const bool is_large = operation.large_counts;
    if (has(buffer.counts))
      return is_large ? element<std::int64_t>(buffer.counts, block)
                      : element<std::int32_t>(buffer.counts, block);
    if (!has(buffer.count)) return has(buffer.type) ? 1 : 0;
    return is_large ? static_cast<std::int64_t>(argument(buffer.count)) : integer(buffer.count);
  }

  // The type of an empty block may be null, so it is not looked at.
  std::int64_t bytes(Buffer buffer, std::int32_t block) {
    std::int64_t elements = count(buffer, block);
    if (has(Role::partitions)) elements *= integer(Role::partitions);
    if (rarely(elements <= 0)) return 0;
    const Handle type = has(buffer.types) ? handle_at(buffer.types, block) : handle(buffer.type);
    const Datatype* found = datatype(type);
    return found != nullptr ? elements * found->bytes : 0;
  }

  Need& need_;
  mutable Address readable_page_;  // at first, that of the return address
  // Both the counters and the events ask for these.
  Communicator* addressable_ = nullptr;
  Request* request_ = nullptr;
  std::int64_t first_sent_ = 0;
  Status status_;
  std::int32_t status_index_ = -1;
};

// What a collective, or an access to a window or a file, takes from this process and gives to it.
Volume volume_of(Arguments arguments);

}  // namespace eaves::engine::mpi
