#include "engine/clients/mpi/inquiry.hpp"

#include <algorithm>
#include <numeric>

#include "engine/clients/mpi/state.hpp"

namespace eaves::engine::mpi {
namespace {

template <typename... Arguments>
Question ask(const char* function, Arguments... arguments) {
  return {function, {word(arguments)...}};
}

// A handle that was freed while we asked stays so.
template <typename Row>
void store(Row& row, Row answer, Epoch asked_in) {
  answer.until = row.until >= asked_in ? row.until : Known::for_now;
  row = std::move(answer);
}

}  // namespace

Inquiry ask_about_datatype(State& state, Handle datatype) {
  const Epoch epoch = state.epoch;
  Datatype answer;
  co_yield ask("MPI_Type_size_x", datatype, &answer.bytes);
  store(state.datatypes[datatype], answer, epoch);
}

Inquiry ask_for_no_op(State& state) {
  co_yield ask("MPI_Op_f2c", open_mpi_fortran_no_op);
  state.no_op = this_thread().regs[rax];
}

Inquiry ask_about_communicator(State& state, Handle communicator) {
  const Abi& abi = *state.library.abi;
  const Epoch epoch = state.epoch;
  Communicator answer;
  int is_inter = 0;
  int topology = 0;
  co_yield ask("MPI_Comm_test_inter", communicator, &is_inter);
  co_yield ask("MPI_Comm_rank", communicator, &answer.rank);
  co_yield ask("MPI_Comm_size", communicator, &answer.size);
  answer.is_inter = is_inter != 0;
  answer.remote_size = answer.size;
  if (answer.is_inter)
    co_yield ask("MPI_Comm_remote_size", communicator, &answer.remote_size);
  else
    co_yield ask("MPI_Topo_test", communicator, &topology);

  int in = 0;
  int out = 0;
  if (topology == abi.cartesian) {
    int dimensions = 0;
    co_yield ask("MPI_Cartdim_get", communicator, &dimensions);
    for (int dimension = 0; dimension < dimensions; ++dimension) {
      co_yield ask("MPI_Cart_shift", communicator, dimension, 1, &in, &out);
      answer.sources.push_back(in != abi.null_process ? 1 : 0);
      answer.sources.push_back(out != abi.null_process ? 1 : 0);
    }
    answer.destinations = answer.sources;
  } else {
    int weighted = 0;
    if (topology == abi.graph)
      co_yield ask("MPI_Graph_neighbors_count", communicator, answer.rank, &in);
    if (topology == distributed_graph)
      co_yield ask("MPI_Dist_graph_neighbors_count", communicator, &in, &out, &weighted);
    answer.sources.assign(in, 1);
    answer.destinations.assign(topology == abi.graph ? in : out, 1);
  }
  store(state.communicators[communicator], std::move(answer), epoch);
}

Inquiry ask_for_peers(State& state, Handle communicator) {
  const bool is_inter = state.communicators[communicator].is_inter;
  const std::int32_t size = state.communicators[communicator].remote_size;
  Peers peers(size, no_peer);

  int has_world = 0;  // a program that uses sessions alone has none
  co_yield ask("MPI_Initialized", &has_world);
  Handle world = state.library.abi->world;
  if (world == 0) {
    co_yield ask("MPI_Comm_f2c", 0);
    world = this_thread().regs[rax];
  }
  if (has_world != 0) co_yield ask("MPI_Comm_rank", world, &state.world_rank);
  if (communicator == world) {
    peers.clear();
  } else if (has_world != 0) {
    Handle group = 0;
    Handle everyone = 0;
    Peers ranks(size);
    std::iota(ranks.begin(), ranks.end(), 0);
    co_yield ask(is_inter ? "MPI_Comm_remote_group" : "MPI_Comm_group", communicator, &group);
    co_yield ask("MPI_Comm_group", world, &everyone);
    co_yield ask("MPI_Group_translate_ranks", group, size, ranks.data(), everyone, peers.data());
    co_yield ask("MPI_Group_free", &group);
    co_yield ask("MPI_Group_free", &everyone);
    // A process of another job is MPI_UNDEFINED.
    for (std::int32_t& peer : peers) peer = std::max(peer, no_peer);
  }
  state.communicators[communicator].peers = &*state.peers.insert(std::move(peers)).first;
}

Inquiry ask_about_new_communicator(State& state, Handle communicator, Handle model) {
  Handle null = state.library.abi->null_communicator;
  if (null == 0) {
    co_yield ask("MPI_Comm_f2c", 2);
    null = this_thread().regs[rax];
  }
  if (communicator == null) co_return;
  for (const auto make : {ask_about_communicator, ask_for_peers}) {
    const Inquiry part = make(state, model);
    while (const Question* question = part.next()) co_yield *question;
  }
  state.communicators[communicator] = state.communicators[model];
}

}  // namespace eaves::engine::mpi
