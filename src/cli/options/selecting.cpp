#include "cli/options/selecting.hpp"

namespace eaves::cli {

Options Selecting::options() {
  return {{"--start-paused", "", "Measure nothing until the program resumes", &start_paused},
          {"--only", "FUNCTION", "Keep only the work beneath this function or region", &only}};
}

std::vector<std::string> Selecting::arguments() const {
  std::vector<std::string> words;
  if (start_paused) words.emplace_back("--start-paused");
  for (const std::string& name : only) words.insert(words.end(), {"--only", name});
  return words;
}

}  // namespace eaves::cli
