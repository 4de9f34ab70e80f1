// --source-path, which the commands that record and those that read have in common.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace eaves::cli {

Option source_path_option(std::vector<std::string>& folders);

// Fails unless each is a folder.
void check_source_path(const std::vector<std::string>& folders);

}  // namespace eaves::cli
