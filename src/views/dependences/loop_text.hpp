// Reads from a loop's source text what the machine code no longer shows: which variables it
// assigns, and which of those it declares itself. C, C++ and Fortran are read by the same few
// rules.
#pragma once

#include <optional>
#include <set>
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
  std::uint32_t line = 0;          // of its first assignment
  std::uint32_t exposed_line = 0;  // on which it is mentioned before that, or 0
};

// An element whose one subscript is a multiple of the loop's index plus a constant, as in
// `a[2 * i - 1][j].x`, or the index divided by a constant.
struct Subscripted {
  std::vector<std::string> rest;  // its tokens, from the array's name on, without those numbers
  std::int64_t scale = 1;
  std::int64_t offset = 0;
  std::int64_t divisor = 1;
  std::uint32_t line = 0;
  bool is_assigned = false;
  bool is_updated = false;           // by `+=` or the like
  bool has_other_variables = false;  // in its subscripts
};

// The text of one loop statement.
struct LoopText {
  std::uint32_t last_line = 0;
  bool is_counted = false;  // it has the form that OpenMP asks for
  std::vector<Assigned> assigned;
  std::int64_t step = 0;  // of its index, if that is a plain number
  bool has_conditions = false;
  std::vector<Subscripted> subscripted;
  std::set<std::string> otherwise_used;  // the names that also appear in any other way
  std::set<std::string> outer_names;     // that it mentions and does not declare
};
// Nothing unless a `for` or `do` starts on that line, and all its lines are stored.
std::optional<LoopText> loop_text_at(const Model& model, Location first);

// Compilers give some loops a line of their body. Returns the line of the innermost loop statement
// that holds `location` and starts below `outer_line`, or else that of `location`.
// If a loop inside this one `has_same_line`, the statement on that line is the inner one.
std::uint32_t statement_line_of(const Model& model, Location location, std::uint32_t outer_line,
                                bool has_same_line);

}  // namespace eaves::views
