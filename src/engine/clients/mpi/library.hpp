// Learns from its symbols which functions the program's MPI library has, and which ABI.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "capture/capture.hpp"
#include "engine/clients/mpi/operations.hpp"
#include "engine/code/routine.hpp"

namespace eaves::engine {
class ElfImage;
}

namespace eaves::engine::mpi {

using Handle = std::uint64_t;

// A quick filter, which is applied to every symbol of every module.
inline bool may_be_mpi(std::string_view symbol) {
  if (symbol.starts_with('P') || symbol.starts_with('p')) symbol.remove_prefix(1);
  return symbol.starts_with("MPI") || symbol.starts_with("mpi");
}

// The constants that a family of MPI libraries compiles into the programs that use it.
struct Abi {
  std::uint32_t handle_bytes;
  // These three are 0 where the handle is an address. MPI_Comm_f2c(0), MPI_Comm_f2c(2) and
  // MPI_Op_f2c(open_mpi_fortran_no_op) then return them.
  Handle world;
  Handle null_communicator;
  Handle no_op;
  std::int32_t null_process;
  std::int32_t own_root;  // MPI_ROOT
  Address in_place;
  Address no_status;
  std::int32_t cartesian;
  std::int32_t graph;
  std::int32_t distributed_graph = 3;
  std::int32_t thread_multiple = 3;

  [[nodiscard]] Handle handle_in(std::uint64_t argument) const {
    return handle_bytes == sizeof(Handle) ? argument : static_cast<std::uint32_t>(argument);
  }
};

inline constexpr Abi open_mpi{8, 0, 0, 0, -2, -4, 1, 0, 1, 2};
inline constexpr std::int32_t open_mpi_fortran_no_op = 14;
// Intel MPI, MVAPICH and Cray MPICH have this ABI too.
inline constexpr Abi mpich{4, 0x44000000, 0x04000000, 0x5800000e, -1, -3, ~Address{0}, 1, 2, 1};
// The standard ABI of MPI 5. It leaves a part of a status to the implementation, so it is followed
// only where that is MPICH or derived from it.
inline constexpr Abi standard_abi{8, 0x101, 0x100, 0x3d, -3, -4, 1, 0, 211, 212, 213, 4096};

struct OpenMpiStatus {
  std::int32_t source;
  std::int32_t tag;
  std::int32_t error;
  std::int32_t cancelled;
  std::int64_t bytes;
};

struct MpichStatus {
  std::uint32_t low_bytes;
  std::uint32_t high_bytes_and_cancelled;
  std::int32_t source;
  std::int32_t tag;
  std::int32_t error;
};

// The largest of the three.
struct StandardStatus {
  std::int32_t source;
  std::int32_t tag;
  std::int32_t error;
  std::uint32_t low_bytes;
  std::uint32_t high_bytes_and_cancelled;
  std::array<std::int32_t, 3> unused;
};

class Library {
 public:
  struct Function {
    std::string name;  // in C
    Address profiling_entry;
    capture::ModuleId module;
    std::optional<Operation> operation;
    Callbacks callbacks;
  };

  // An entry point of a function: one of its language bindings, or a tool's wrapper of that name.
  struct Entry {
    const Function* function = nullptr;
    bool is_c = false;
  };

  void add(const Module& module, const ElfImage& image, const capture::Module& file);

  // The Entry has no function if the routine is not one of MPI's.
  [[nodiscard]] Entry entry_of(const Routine& routine) const;
  [[nodiscard]] const Function* function_named(std::string_view name) const;
  [[nodiscard]] bool implements_mpi(const Module* module) const { return own_.contains(module); }

  const Abi* abi = nullptr;  // null if the ABI is unknown

 private:
  struct Spelling {
    std::string key;  // the C name, in lower case
    bool is_c;
  };

  std::map<std::string, Function, std::less<>> functions_;  // by key
  std::map<std::pair<const Module*, Address>, Spelling> entries_;
  std::set<const Module*> own_;
};

}  // namespace eaves::engine::mpi
