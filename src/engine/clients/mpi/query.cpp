#include "engine/clients/mpi/query.hpp"

#include <algorithm>
#include <numeric>

#include "engine/clients/mpi/state.hpp"
#include "engine/engine.hpp"

namespace eaves::engine::mpi {
namespace {

template <typename... Arguments>
QueryCall call_of(const char* function, Arguments... arguments) {
  return {function, {word(arguments)...}};
}

// A handle that was freed during the query stays expired.
template <typename Row>
void store(Row& row, Row answer, Epoch queried_in) {
  answer.until = row.until >= queried_in ? row.until : Known::for_now;
  row = std::move(answer);
}

// The members of a communicator cannot agree on an id by messages. But they all make their
// communicators of one group in the same order, so the group and a count of those identify it.
void identify(State& state, Communicator& communicator) {
  Engine& engine = *this_thread().engine;
  if (engine.settings.event_bytes == 0 || communicator.members == nullptr) return;
  const Peers& members = *communicator.members;
  const auto [group, is_new] =
      state.groups.insert({&members, {static_cast<std::uint32_t>(state.groups.size())}});
  if (is_new) engine.journal.add(format::GroupRecord{}, std::span<const std::int32_t>(members));
  std::uint64_t id = ++group->second.communicators;
  const auto mix = [&](std::uint64_t value) { id = (id ^ id >> 29 ^ value) * 0x9e3779b97f4a7c15; };
  mix(members.size() << 32);
  for (const std::int32_t member : members) mix(member);
  communicator.index = static_cast<std::uint32_t>(state.communicator_ids.size());
  communicator.collectives = 0;
  state.communicator_ids.push_back(id);
  engine.journal.add(format::CommunicatorRecord{{id, group->second.index}});
}

}  // namespace

Query query_datatype(State& state, Handle datatype) {
  const Epoch epoch = state.epoch;
  Datatype answer;
  co_yield call_of("MPI_Type_size_x", datatype, &answer.bytes);
  store(state.datatypes[datatype], answer, epoch);
}

Query query_world(State& state, capture::MpiWorld& answer) {
  Handle world = state.library.abi->world;
  if (world == 0) {
    co_yield call_of("MPI_Comm_f2c", 0);
    world = this_thread().regs[rax];
  }
  std::int32_t size = 0;
  co_yield call_of("MPI_Comm_rank", world, &state.world_rank);
  co_yield call_of("MPI_Comm_size", world, &size);
  answer = {state.world_rank, size};
}

Query query_no_op(State& state) {
  co_yield call_of("MPI_Op_f2c", open_mpi_fortran_no_op);
  state.no_op = this_thread().regs[rax];
}

Query query_communicator(State& state, Handle communicator) {
  const Abi& abi = *state.library.abi;
  const Epoch epoch = state.epoch;
  Communicator answer;
  int is_inter = 0;
  int topology = 0;
  co_yield call_of("MPI_Comm_test_inter", communicator, &is_inter);
  co_yield call_of("MPI_Comm_rank", communicator, &answer.rank);
  co_yield call_of("MPI_Comm_size", communicator, &answer.size);
  answer.is_inter = is_inter != 0;
  answer.remote_size = answer.size;
  if (answer.is_inter)
    co_yield call_of("MPI_Comm_remote_size", communicator, &answer.remote_size);
  else
    co_yield call_of("MPI_Topo_test", communicator, &topology);

  int in = 0;
  int out = 0;
  if (topology == abi.cartesian) {
    int dimensions = 0;
    co_yield call_of("MPI_Cartdim_get", communicator, &dimensions);
    for (int dimension = 0; dimension < dimensions; ++dimension) {
      co_yield call_of("MPI_Cart_shift", communicator, dimension, 1, &in, &out);
      answer.sources.push_back(in != abi.null_process ? 1 : 0);
      answer.sources.push_back(out != abi.null_process ? 1 : 0);
    }
    answer.destinations = answer.sources;
  } else {
    int weighted = 0;
    if (topology == abi.graph)
      co_yield call_of("MPI_Graph_neighbors_count", communicator, answer.rank, &in);
    if (topology == abi.distributed_graph)
      co_yield call_of("MPI_Dist_graph_neighbors_count", communicator, &in, &out, &weighted);
    answer.sources.assign(in, 1);
    answer.destinations.assign(topology == abi.graph ? in : out, 1);
  }
  // Another thread may have asked meanwhile, and have gone on to use the answer.
  if (Communicator& row = state.communicators[communicator]; row.until != Known::for_now)
    store(row, std::move(answer), epoch);
}

Query query_peers(State& state, Handle communicator) {
  const bool is_inter = state.communicators[communicator].is_inter;
  const std::int32_t size = state.communicators[communicator].remote_size;
  Peers peers(size, no_peer);
  Peers local(is_inter ? state.communicators[communicator].size : 0);

  int has_world = 0;  // a program that uses sessions alone has none
  co_yield call_of("MPI_Initialized", &has_world);
  Handle world = state.library.abi->world;
  if (world == 0) {
    co_yield call_of("MPI_Comm_f2c", 0);
    world = this_thread().regs[rax];
  }
  if (has_world != 0) co_yield call_of("MPI_Comm_rank", world, &state.world_rank);
  if (communicator == world) {
    peers.clear();
  } else if (has_world != 0) {
    Handle group = 0;
    Handle everyone = 0;
    Peers ranks(std::max(peers.size(), local.size()));
    std::iota(ranks.begin(), ranks.end(), 0);
    co_yield call_of(is_inter ? "MPI_Comm_remote_group" : "MPI_Comm_group", communicator, &group);
    co_yield call_of("MPI_Comm_group", world, &everyone);
    co_yield call_of("MPI_Group_translate_ranks", group, size, ranks.data(), everyone,
                     peers.data());
    co_yield call_of("MPI_Group_free", &group);
    if (is_inter) {
      co_yield call_of("MPI_Comm_group", communicator, &group);
      co_yield call_of("MPI_Group_translate_ranks", group, local.size(), ranks.data(), everyone,
                       local.data());
      co_yield call_of("MPI_Group_free", &group);
    }
    co_yield call_of("MPI_Group_free", &everyone);
    // A process of another job is MPI_UNDEFINED.
    for (std::int32_t& peer : peers) peer = std::max(peer, no_peer);
  }
  Communicator& row = state.communicators[communicator];
  if (row.peers != nullptr) co_return;  // another thread was quicker
  row.members = row.peers = &*state.peers.insert(peers).first;
  if (is_inter) {
    if (local < peers) std::swap(local, peers);
    peers.insert(peers.end(), local.begin(), local.end());
    row.members = &*state.peers.insert(std::move(peers)).first;
  }
  if (communicator != world) identify(state, row);
}

Query query_new_communicator(State& state, Handle communicator, Handle model) {
  Handle null = state.library.abi->null_communicator;
  if (null == 0) {
    co_yield call_of("MPI_Comm_f2c", 2);
    null = this_thread().regs[rax];
  }
  if (communicator == null) co_return;
  // The handle may have been that of a communicator whose end was not seen.
  if (model == communicator) state.communicators[communicator] = {};
  for (const auto make : {query_communicator, query_peers}) {
    const Query part = make(state, model);
    while (const QueryCall* query_call = part.next()) co_yield *query_call;
  }
  if (model == communicator) co_return;
  identify(state, state.communicators[communicator] = state.communicators[model]);
}

}  // namespace eaves::engine::mpi
