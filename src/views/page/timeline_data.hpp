// The data of the page's Timeline tab. web/src/timeline/model.ts reads it.
#pragma once

#include "views/table.hpp"

namespace eaves::views {

// Returns a record. Without events, it has only `notes`.
Table page_timeline(const Model& model);

}  // namespace eaves::views
