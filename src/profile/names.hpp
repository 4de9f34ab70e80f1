// The names of rows, and the shorter ones by which the user may call them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.hpp"

namespace eaves::profile {

// A row without code, and the module that holds it.
struct StandIn {
  std::string_view name;
  Function::Kind kind = Function::Kind::stand_in;
  Module::Kind module_kind = Module::Kind::stand_in;
};
inline constexpr StandIn overhead_row{"[eaves]", Function::Kind::overhead};
inline constexpr StandIn interpreter_row{"[python]"};
inline constexpr StandIn cold_row{"[cold calls]"};
inline constexpr std::string_view openmp_waiting_row = "[waiting in OpenMP]";

// The name of a region's row: "[region NAME]".
std::string region_row(std::string_view name);

// Whether the MPI function of this name is a collective operation in any of its forms, such as
// MPI_Gather, MPI_Igatherv or MPI_Gather_init_c. A local reduction is not.
bool is_collective(std::string_view name);

std::string without_template_arguments(std::string_view name);

// Whether `part` is all of `whole`, or all that follows a `separator` in it.
bool ends_with_part(std::string_view whole, std::string_view separator, std::string_view part);

// Whether `typed` is the function's name, perhaps without scopes or template arguments, or the
// region's.
bool answers_to(std::string_view row, std::string_view typed,
                Function::Kind kind = Function::Kind::named);

// FILE:LINE, without folders; empty where unknown.
std::string place_of(const Table<File>& files, Location location);

// The names in Function::aliases.
std::vector<std::string> split_aliases(std::string_view aliases);

}  // namespace eaves::profile
