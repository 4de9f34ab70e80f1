// A machine's roofs as a report. Unlike the other views, it needs no result.
#pragma once

#include <vector>

#include "machine/constants.hpp"
#include "machine/roofs.hpp"
#include "views/report.hpp"

namespace eaves::views {

Report roofs_report(const machine::Machine& machine, const std::vector<machine::Roof>& roofs,
                    const machine::Constants& constants = {});

}  // namespace eaves::views
