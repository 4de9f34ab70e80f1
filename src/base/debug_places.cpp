#include "base/debug_places.hpp"

#include <fmt/core.h>

namespace eaves {

std::vector<std::string> debug_places(std::string_view module, std::string_view build_id,
                                      std::string_view link, std::vector<std::string> folders) {
  const std::string_view home = module.substr(0, module.rfind('/'));
  std::vector<std::string> paths;
  if (!link.empty()) {
    paths = {fmt::format("{}/{}", home, link), fmt::format("{}/.debug/{}", home, link)};
  }
  folders.emplace_back(system_debug_folder);
  for (const std::string& folder : folders) {
    if (build_id.size() > 2) {
      paths.push_back(fmt::format("{}/.build-id/{}/{}.debug", folder, build_id.substr(0, 2),
                                  build_id.substr(2)));
    }
    if (!link.empty()) paths.push_back(fmt::format("{}{}/{}", folder, home, link));
  }
  return paths;
}

}  // namespace eaves
