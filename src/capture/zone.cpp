#include "capture/zone.hpp"

namespace eaves::capture {

std::vector<std::string> Zone::names() const {
  std::vector<std::string> names;
  for (std::size_t start = 0, end = 0; (end = regions.find(separator, start)) != std::string::npos;
       start = end + 1)
    names.push_back(regions.substr(start, end - start));
  return names;
}

}  // namespace eaves::capture
