#include "cli/options/source_path.hpp"

#include <filesystem>

#include "base/error.hpp"

namespace eaves::cli {

Option source_path_option(std::vector<std::string>& folders) {
  return {"--source-path", "FOLDER", "Look here for source files that are missing or have changed",
          &folders};
}

void check_source_path(const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(folder, ignored)) {
      fail("--source-path takes a folder, and '{}' is none", folder);
    }
  }
}

}  // namespace eaves::cli
