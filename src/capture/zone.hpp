// The state that a program's markers have set: whether it is paused, and which regions are open.
#pragma once

#include <string>
#include <vector>

namespace eaves::capture {

struct Zone {
  static constexpr char separator = '\n';

  bool paused = false;
  std::string regions;  // those that are open, the outermost first; a separator follows each name

  [[nodiscard]] std::vector<std::string> names() const;
};

}  // namespace eaves::capture
