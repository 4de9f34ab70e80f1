#include "engine/clients/mpi/operations.hpp"

#include <algorithm>
#include <cctype>
#include <span>
#include <string>

namespace eaves::engine::mpi {
namespace {

using Kind = Operation::Kind;

struct Signature {
  std::string_view names;  // between blanks
  Kind kind;
  std::string_view letters;
};

constexpr auto signatures = std::to_array<Signature>({
    {" Send Bsend Ssend Rsend ", Kind::exchange, send_letters},
    {" Isend Ibsend Issend Irsend Send_init Bsend_init Ssend_init Rsend_init ", Kind::exchange,
     start_send_letters},
    {" Recv ", Kind::exchange, receive_letters},
    {" Irecv Recv_init ", Kind::exchange, start_receive_letters},
    {" Sendrecv ", Kind::exchange, send_receive_letters},
    {" Sendrecv_replace ", Kind::exchange, ".ntdas.cS"},
    {" Isendrecv ", Kind::exchange, ".ntda.musec"},
    {" Isendrecv_replace ", Kind::exchange, ".ntdasec"},
    {" Psend_init ", Kind::exchange, ".pntd.c.q"},
    {" Precv_init ", Kind::exchange, ".pmus.c.q"},
    {" Mprobe ", Kind::probe, "s.cgS"},
    {" Improbe ", Kind::probe, "s.cfgS"},
    {" Probe ", Kind::peek, "s.cS"},
    {" Iprobe ", Kind::peek, "s.cfS"},
    {" Mrecv ", Kind::exchange, "...gS"},
    {" Imrecv ", Kind::exchange, "...gq"},

    {" Start ", Kind::start, "q"},
    {" Startall ", Kind::start, "kq"},
    {" Wait ", Kind::complete, wait_letters},
    {" Test ", Kind::complete, "qfS"},
    {" Waitall ", Kind::complete, wait_all_letters},
    {" Testall ", Kind::complete, "kqfS"},
    {" Waitany ", Kind::complete, "kqiS"},
    {" Testany ", Kind::complete, "kqifS"},
    {" Waitsome Testsome ", Kind::complete, "kqKIS"},
    {" Request_free ", Kind::free_request, "q"},
    {" Type_commit ", Kind::new_type, "h"},
    {" Type_dup ", Kind::new_type, ".h"},
    {" Type_free ", Kind::free_type, "h"},
    {" Init ", Kind::initialise, ""},
    {" Finalize ", Kind::finalise, ""},
    {" Init_thread ", Kind::initialise, "..L"},
    {" Comm_idup ", Kind::new_communicator, "ch"},
    {" Comm_idup_with_info ", Kind::new_communicator, "c.h"},
    {" Comm_dup ", Kind::new_communicator, "Ph"},
    {" Comm_join ", Kind::new_communicator, ".h"},
    {" Comm_dup_with_info Comm_create Intercomm_merge Cart_sub ", Kind::new_communicator, "P.h"},
    {" Comm_split ", Kind::new_communicator, "P..h"},
    {" Comm_create_group ", Kind::new_communicator, "...h"},
    {" Comm_split_type ", Kind::new_communicator, "P...h"},
    {" Comm_create_from_group Comm_accept Comm_connect ", Kind::new_communicator, "....h"},
    {" Intercomm_create Cart_create Graph_create ", Kind::new_communicator, "P....h"},
    {" Comm_spawn ", Kind::new_communicator, "......h"},
    {" Comm_spawn_multiple Intercomm_create_from_groups ", Kind::new_communicator, ".......h"},
    {" Dist_graph_create ", Kind::new_communicator, "P.......h"},
    {" Dist_graph_create_adjacent ", Kind::new_communicator, "P........h"},
    {" Comm_free Comm_disconnect ", Kind::free_communicator, "h"},

    {" Put Rput Accumulate Raccumulate ", Kind::access, ".ntd"},
    {" Get Rget ", Kind::access, ".mud"},
    {" Get_accumulate Rget_accumulate ", Kind::access, ".nt.mud...o"},
    {" Fetch_and_op ", Kind::access, "..td.o"},
    {" Compare_and_swap ", Kind::access, "...td"},
    {" File_write File_write_all File_write_shared File_write_ordered File_iwrite File_iwrite_all"
     " File_iwrite_shared File_write_all_begin File_write_ordered_begin ",
     Kind::access, "..nt"},
    {" File_write_at File_write_at_all File_iwrite_at File_iwrite_at_all File_write_at_all_begin ",
     Kind::access, "...nt"},
    {" File_read File_read_all File_read_shared File_read_ordered File_iread File_iread_all"
     " File_iread_shared File_read_all_begin File_read_ordered_begin ",
     Kind::access, "..mu"},
    {" File_read_at File_read_at_all File_iread_at File_iread_at_all File_read_at_all_begin ",
     Kind::access, "...mu"},
});

// Each collective has a nonblocking and a persistent form too.
constexpr auto collectives = std::to_array<Signature>({
    {" Barrier ", Kind::barrier, "c"},
    {" Bcast ", Kind::broadcast, ".ntRc"},
    {" Gather ", Kind::gather, "bnt.muRc"},
    {" Gatherv ", Kind::gather, "bnt.M.uRc"},
    {" Scatter ", Kind::scatter, ".ntrmuRc"},
    {" Scatterv ", Kind::scatter, ".N.trmuRc"},
    {" Allgather ", Kind::all_gather, "bnt.muc"},
    {" Allgatherv ", Kind::all_gather, "bnt.M.uc"},
    {" Alltoall ", Kind::all_to_all, "bnt.muc"},
    {" Alltoallv ", Kind::all_to_all, "bN.t.M.uc"},
    {" Alltoallw ", Kind::all_to_all, "bN.T.M.Uc"},
    {" Reduce ", Kind::reduce, "..nt.Rc"},
    {" Allreduce Scan ", Kind::all_reduce, all_reduce_letters},
    {" Exscan ", Kind::exclusive_scan, "..nt.c"},
    {" Reduce_scatter ", Kind::reduce_scatter, "..Mu.c"},
    {" Reduce_scatter_block ", Kind::reduce_scatter, "..mu.c"},
    {" Neighbor_allgather ", Kind::neighbour_gather, ".nt.muc"},
    {" Neighbor_allgatherv ", Kind::neighbour_gather, ".nt.M.uc"},
    {" Neighbor_alltoall ", Kind::neighbour_to_all, ".nt.muc"},
    {" Neighbor_alltoallv ", Kind::neighbour_to_all, ".N.t.M.uc"},
    {" Neighbor_alltoallw ", Kind::neighbour_to_all, ".N.T.M.Uc"},
});

// These return at once, so that a hook would cost more than they do.
bool only_tells(std::string_view name) {
  constexpr std::array<std::string_view, 11> starts{
      "Wti",     "Get_count", "Get_elements", "Get_address", "Aint_",    "Group_",
      "Status_", "Cart_",     "Type_size",    "Type_get_",   "Comm_get_"};
  constexpr std::array<std::string_view, 10> ends{"_f2c",        "_c2f",      "_rank",   "_size",
                                                  "Initialized", "Finalized", "_thread", "_main",
                                                  "_test_inter", "Pcontrol"};
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); }) ||
         std::ranges::any_of(ends, [&](auto end) { return name.ends_with(end); });
}

const Signature* find(std::span<const Signature> table, std::string_view name) {
  const std::string word = ' ' + std::string(name) + ' ';
  const auto found = std::ranges::find_if(table, [&](const Signature& signature) {
    return signature.names.find(word) != std::string_view::npos;
  });
  return found == table.end() ? nullptr : &*found;
}

const Signature* find_collective(std::string_view name) {
  strip(name, "_init");
  std::string blocking(name.substr(name.starts_with('I') ? 1 : 0));
  blocking[0] = static_cast<char>(std::toupper(blocking[0]));
  return find(collectives, blocking);
}

}  // namespace

std::optional<Operation> operation_named(std::string_view name) {
  const bool is_large = strip(name, "_c");
  const Signature* collective = find_collective(name);
  const Signature* signature = collective != nullptr ? collective : find(signatures, name);
  if (signature == nullptr)
    return only_tells(name) ? std::nullopt : std::optional(Operation{.kind = Kind::other});

  const bool is_persistent = name.ends_with("_init");
  std::string letters(signature->letters);
  if (collective != nullptr && is_persistent) letters += ".q";
  if (collective != nullptr && name.starts_with('I')) letters += 'q';
  Operation operation = Operation::with(signature->kind, letters);
  operation.persistent = is_persistent;
  const bool is_partitioned = operation.has(Role::partitions);
  operation.large_counts = is_large || is_partitioned;
  operation.in_place =
      name.ends_with("_replace") || name == "Fetch_and_op" || name == "Compare_and_swap";
  // MPICH 4.0 leaves the status of an MPI_Isendrecv empty.
  operation.as_posted = is_partitioned || name.starts_with("Isendrecv");
  operation.is_test = operation.has(Role::flag) || name == "Testsome";
  operation.is_partial = operation.kind >= Kind::neighbour_gather ||
                         name.find("scan") != std::string_view::npos || name.starts_with("Scan");
  return operation;
}

Callbacks callbacks_of(std::string_view name) {
  strip(name, "_c");
  if (name == "Op_create" || name == "Errhandler_create" || name.ends_with("_create_errhandler"))
    return {0, 1};
  if (name == "Keyval_create" || name.ends_with("_create_keyval")) return {0, 2};
  if (name == "Grequest_start") return {0, 3};
  if (name == "Register_datarep") return {1, 3};
  return {};
}

}  // namespace eaves::engine::mpi
