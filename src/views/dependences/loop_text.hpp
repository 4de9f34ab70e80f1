// Reads from a loop's source text what the machine code no longer shows: which variables it
// assigns, and which of those it declares itself. C, C++ and Fortran are read by the same few
// rules.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "views/model/model.hpp"

namespace eaves::views {

bool is_fortran(const Model& model, Location location);

// The variable or array that the line's last assignment is to, or an empty string.
std::string assigned_on(const Model& model, Location location);

// A variable that is declared outside a loop and assigned inside it, but not the loop's own index.
struct Assigned {
  std::string name;
  bool is_element = false;         // only its elements, fields or what it points to are assigned
  bool is_set = false;             // some assignment does not use its old value
  std::vector<std::string> steps;  // of each statement that adds to it; empty for any other update
  bool is_used_after = false;
};

// Nothing unless all the lines are stored, and the first starts a counted loop.
std::optional<std::vector<Assigned>> assigned_in(const Model& model, Location loop,
                                                 std::uint32_t last_line);

// Whether the loop mentions the name without declaring it.
bool is_declared_before(const Model& model, Location loop, std::uint32_t last_line,
                        const std::string& name);

}  // namespace eaves::views
