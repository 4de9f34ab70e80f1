// Reads how code was built from its DW_AT_producer. GCC and gfortran record their options there,
// and Clang does so under -grecord-command-line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace eaves::analysis {

class CompilerOptions {
 public:
  CompilerOptions() = default;
  explicit CompilerOptions(std::string_view producer);

  [[nodiscard]] bool are_recorded() const { return are_recorded_; }
  // Whether the option was in force, as given or through another that implies it.
  [[nodiscard]] bool has(std::string_view option) const;

 private:
  [[nodiscard]] bool names(std::string_view word) const;
  [[nodiscard]] std::string_view last(std::string_view prefix) const;

  std::vector<std::string> words_;
  bool are_recorded_ = false;
  bool is_clang_ = false;
};

}  // namespace eaves::analysis
