// Fills in what an older format version did not store. This is the only place where a kind is
// derived from a row's name or from the wording of a note.
#pragma once

#include "profile/profile.hpp"

namespace eaves::store {

// `profile` was read from a file of format version 1, at any Detail.
void upgrade_from_version_1(profile::Profile& profile);

}  // namespace eaves::store
