// Which functions are folded into one row.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "views/model/model.hpp"

namespace eaves::views {

// In the order of profile::Runtime.
inline constexpr std::array<std::string_view, 4> major_groups{"Application", "MPI", "OpenMP",
                                                              "System"};

struct Grouping {
  // A shell pattern, for the name of a function or for the file name of its shared library.
  struct Rule {
    std::string group;
    std::string pattern;
  };

  bool major = false;               // fold all into Application, MPI, OpenMP and System
  std::vector<Rule> rules;          // the user's; the first that matches wins, also over `major`
  std::vector<std::string> opened;  // groups whose functions are listed after all

  // Empty for a function that keeps its own row.
  [[nodiscard]] std::string_view group_of(const Model& model, const Code& function) const;

  // All that could be opened.
  [[nodiscard]] std::vector<std::string> names() const;
};

}  // namespace eaves::views
