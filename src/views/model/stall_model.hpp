// What a result knows about the stalls of a dot, scaled up to all of its instructions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "views/model/model.hpp"

namespace eaves::views {

using StallKind = profile::StallSource::Kind;

// A count is 0 if too little of the dot was traced.
profile::Stalls stalls_of(const Model& model, CodeId id);

// The dot's weightiest source of that kind; null if it has none.
const profile::StallSource* main_source(const Model& model, CodeId id, StallKind kind);

// Such as "`table`" or "the block from grid.c:12". Empty if nothing is known of it.
std::string variable_text(const Model& model, const profile::Variable& variable);
// Such as " to `table` at look.c:7", with `preposition` for "to". It omits what is unknown.
std::string source_text(const Model& model, const profile::StallSource* source,
                        std::string_view preposition);

}  // namespace eaves::views
