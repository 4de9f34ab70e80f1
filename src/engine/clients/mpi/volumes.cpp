// This file is part of the fast path (dispatch/follow.hpp).
//
// An argument that the standard calls significant only at the root, or ignored with MPI_IN_PLACE,
// can hold anything, and is never looked at.
#include "engine/clients/mpi/arguments.hpp"

namespace eaves::engine::mpi {
namespace {

using Kind = Operation::Kind;

struct Buffers {
  std::int64_t sent = 0;
  std::int64_t received = 0;
};

class Collective {
 public:
  Collective(Arguments& arguments, const Communicator& communicator)
      : a_(arguments), group_(communicator) {}

  Buffers buffers() {
    if (a_.has(Role::root)) return rooted();
    const bool in_place = is_in_place(Role::send_buffer);
    switch (a_.operation.kind) {
      case Kind::barrier: return {};
      case Kind::all_gather:
        return {in_place ? a_.received(group_.rank) : a_.sent(), all_received(group_.remote_size)};
      case Kind::all_to_all: {
        const std::int64_t received = all_received(group_.remote_size);
        return {in_place ? received : all_sent(group_.remote_size), received};
      }
      case Kind::exclusive_scan: return {a_.sent(), group_.rank == 0 ? 0 : a_.sent()};
      case Kind::reduce_scatter: return {all_received(group_.size), a_.received(group_.rank)};
      case Kind::neighbour_gather:
      case Kind::neighbour_to_all: return with_neighbours();
      default: return {a_.sent(), a_.sent()};
    }
  }

 private:
  [[nodiscard]] bool is_in_place(Role buffer) const {
    return a_.has(buffer) && a_.argument(buffer) == a_.abi.in_place;
  }

  std::int64_t all_sent(std::int32_t blocks) {
    if (!a_.has(Role::send_counts)) return blocks * a_.sent();
    std::int64_t sum = 0;
    for (std::int32_t block = 0; block < blocks; ++block) sum += a_.sent(block);
    return sum;
  }

  std::int64_t all_received(std::int32_t blocks) {
    if (!a_.has(Role::receive_counts)) return blocks * a_.received();
    std::int64_t sum = 0;
    for (std::int32_t block = 0; block < blocks; ++block) sum += a_.received(block);
    return sum;
  }

  // In an intercommunicator the root has no block of its own, and the rest of its group stand by.
  Buffers rooted() {
    const std::int32_t root = a_.integer(Role::root);
    if (group_.is_inter && root == a_.abi.null_process) return {};
    const bool is_root = root == (group_.is_inter ? a_.abi.own_root : group_.rank);
    const bool has_block = !is_root || !group_.is_inter;
    Buffers buffers;
    switch (a_.operation.kind) {
      case Kind::broadcast: (is_root ? buffers.sent : buffers.received) = a_.sent(); break;
      case Kind::reduce: buffers = {has_block ? a_.sent() : 0, is_root ? a_.sent() : 0}; break;
      case Kind::gather:
        if (is_root) buffers.received = all_received(group_.remote_size);
        if (has_block)
          buffers.sent = is_root && is_in_place(Role::send_buffer) ? a_.received(root) : a_.sent();
        break;
      default:
        if (is_root) buffers.sent = all_sent(group_.remote_size);
        if (has_block)
          buffers.received =
              is_root && is_in_place(Role::receive_buffer) ? a_.sent(root) : a_.received();
    }
    return buffers;
  }

  Buffers with_neighbours() {
    const bool sends_one_block = a_.operation.kind == Kind::neighbour_gather;
    Buffers buffers;
    for (std::int32_t i = 0; i < std::ssize(group_.destinations); ++i)
      if (group_.destinations[i] != 0)
        buffers.sent = a_.sent(i) + (sends_one_block ? 0 : buffers.sent);
    for (std::int32_t i = 0; i < std::ssize(group_.sources); ++i)
      if (group_.sources[i] != 0) buffers.received += a_.received(i);
    return buffers;
  }

  Arguments& a_;
  const Communicator& group_;
};

}  // namespace

[[gnu::flatten, gnu::hot]] Volume volume_of(Arguments arguments) {
  Buffers buffers;
  if (arguments.operation.kind != Kind::access) {
    if (const Communicator* communicator = arguments.communicator())
      buffers = Collective(arguments, *communicator).buffers();
  } else if (!arguments.has(Role::destination) ||
             arguments.integer(Role::destination) != arguments.abi.null_process) {
    // With MPI_NO_OP, the origin's buffer, count and type are ignored, and can hold anything.
    const bool is_no_op = arguments.is_no_op();
    if (arguments.is_complete()) buffers = {is_no_op ? 0 : arguments.sent(), arguments.received()};
  }
  return {.bytes_sent = buffers.sent,
          .bytes_received = buffers.received,
          .bytes = std::max(buffers.sent, buffers.received)};
}

}  // namespace eaves::engine::mpi
