#include "analysis/compiler_options.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace eaves::analysis {

CompilerOptions::CompilerOptions(std::string_view producer)
    : words_(split(producer, ' ')),
      are_recorded_(!last("-").empty()),
      is_clang_(producer.find("clang") != std::string_view::npos) {}

bool CompilerOptions::names(std::string_view word) const {
  return std::ranges::find(words_, word) != words_.end();
}

std::string_view CompilerOptions::last(std::string_view prefix) const {
  const auto found = std::find_if(words_.rbegin(), words_.rend(), [&](const std::string& word) {
    return word.starts_with(prefix);
  });
  return found == words_.rend() ? std::string_view() : *found;
}

bool CompilerOptions::has(std::string_view option) const {
  const std::string_view level = last("-O");
  const bool is_fast = level == "-Ofast" || names("-ffast-math");
  if (option == "-O3") {
    // Clang vectorises at -O2 as well, so the option adds nothing there.
    return level == "-O3" || level == "-Ofast" || (is_clang_ && !are_recorded_);
  }
  if (option == "-O2") return level == "-O2" || has("-O3");
  // GCC's driver replaces this option by the CPU's features and the sizes of its caches.
  if (option == "-march=native")
    return names(option) || !last("--param=l1-cache-size").empty() ||
           !last("l1-cache-size").empty();
  if (option == "-ffast-math" || option == "-fno-math-errno" || option == "-ffp-contract=fast")
    return is_fast || names(option);
  return names(option);
}

}  // namespace eaves::analysis
