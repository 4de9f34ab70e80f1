#include "capture/zone.hpp"
#include "base/text.hpp"

namespace eaves::capture {

std::vector<std::string> Zone::names() const { return split(regions, separator); }

}  // namespace eaves::capture
