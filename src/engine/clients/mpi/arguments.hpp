// Reads what the arguments of one call stand for, without allocating. A value that is not known yet
// reads as zero and leaves a Need (state.hpp). A caller therefore works everything out first, and
// records it only if is_complete() is still true.
#pragma once

#include "engine/clients/mpi/mpi.hpp"
#include "engine/clients/mpi/state.hpp"
#include "engine/core/safe_copy.hpp"

namespace eaves::engine::mpi {

class Arguments {
 public:
  Arguments(Thread& of_thread, Call& of_call)
      : thread(of_thread),
        state(client<Monitor>->state()),
        abi(*state.library.abi),
        call(of_call),
        need_(state_of<Calls>(thread)->need),
        readable_page_(align_down(call.stack - sizeof(Address))) {}

  [[nodiscard]] bool is_complete() const { return need_.kind == Need::Kind::nothing; }
  void require(Need::Kind kind, std::uint64_t key, const Context* context = nullptr) {
    if (is_complete()) need_ = {kind, key, context};
  }

  // Returns zero if the address cannot be read. safe_read() is slow, so it is used once for a page.
  template <typename T>
  [[nodiscard]] T read(Address address) const {
    if (address - readable_page_ <= page_bytes - sizeof(T)) return *pointer_to<T>(address);
    T value{};
    if (!safe_read(value, address)) return {};
    readable_page_ = align_down(address);
    return value;
  }
  // An element of the array that an argument points to.
  template <typename T>
  [[nodiscard]] T element(Role role, std::int64_t index = 0) const {
    return read<T>(call[role] + index * sizeof(T));
  }

  [[nodiscard]] Handle handle(Role role) const { return abi.handle_in(call[role]); }
  [[nodiscard]] Handle handle_at(Role role, std::int64_t index = 0) const {
    return abi.handle_bytes == sizeof(Handle) ? element<Handle>(role, index)
                                              : element<std::uint32_t>(role, index);
  }

  // Returns null, and leaves a Need, if there is no such row yet.
  template <typename Row>
  Row* row(std::unordered_map<Handle, Row>& rows, Handle key, Need::Kind need) {
    const auto found = rows.find(key);
    if (found != rows.end()) return &found->second;
    require(need, key);
    return nullptr;
  }

  const Communicator* communicator() {
    return known(state.communicators, handle(Role::communicator), Need::Kind::communicator);
  }

  const Datatype* datatype(Handle type) {
    return known(state.datatypes, type, Need::Kind::datatype);
  }

  // Whether the call's reduction is MPI_NO_OP.
  bool is_no_op() {
    if (!call.has(Role::reduction)) return false;
    if (abi.no_op == 0 && !state.no_op) require(Need::Kind::no_op, 0);
    return handle(Role::reduction) == state.no_op.value_or(abi.no_op);
  }

  // The bytes of one block, where a call has one for each process.
  std::int64_t sent(std::int32_t block = 0) {
    return bytes({Role::send_count, Role::send_counts, Role::send_type, Role::send_types}, block);
  }
  std::int64_t received(std::int32_t block = 0) {
    if (call.operation->in_place) return sent();
    return bytes(
        {Role::receive_count, Role::receive_counts, Role::receive_type, Role::receive_types},
        block);
  }

  Thread& thread;
  State& state;
  const Abi& abi;
  Call& call;

 private:
  struct Buffer {
    Role count;
    Role counts;
    Role type;
    Role types;
  };

  template <typename Row>
  const Row* known(std::unordered_map<Handle, Row>& rows, Handle key, Need::Kind need) {
    const Row* found = row(rows, key, need);
    if (found != nullptr && found->until >= call.epoch) return found;
    require(need, key);
    return nullptr;
  }

  [[nodiscard]] std::int64_t count(Buffer buffer, std::int32_t block) const {
    const bool is_large = call.operation->large_counts;
    if (call.has(buffer.counts))
      return is_large ? element<std::int64_t>(buffer.counts, block)
                      : element<std::int32_t>(buffer.counts, block);
    if (!call.has(buffer.count)) return call.has(buffer.type) ? 1 : 0;
    return is_large ? static_cast<std::int64_t>(call[buffer.count]) : call.integer(buffer.count);
  }

  // The type of an empty block may be null, so it is not looked at.
  std::int64_t bytes(Buffer buffer, std::int32_t block) {
    std::int64_t elements = count(buffer, block);
    if (call.has(Role::partitions)) elements *= call.integer(Role::partitions);
    if (elements <= 0) return 0;
    const Handle type =
        call.has(buffer.types) ? handle_at(buffer.types, block) : handle(buffer.type);
    const Datatype* found = datatype(type);
    return found != nullptr ? elements * found->bytes : 0;
  }

  Need& need_;
  mutable Address readable_page_;  // at first, that of the return address
};

// What a collective, or an access to a window or a file, takes from this process and gives to it.
Volume volume_of(Arguments& arguments);

}  // namespace eaves::engine::mpi
