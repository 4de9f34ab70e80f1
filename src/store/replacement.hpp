// A run with --force writes into a folder inside the result (Folder::replacement), so that the old
// result stays whole until the new one exists.
#pragma once

#include <functional>

#include "store/folder.hpp"

namespace eaves::store {

// Removes the captures that the pending links of a folder lead to.
using DropCaptures = std::function<void(const Folder&)>;

// Where a new run for `result` writes: there, or in a fresh replacement if a result is there.
Folder working_folder(const Folder& result, const DropCaptures& drop_captures);

// Puts the replacement in the place of the old result, if there is one. Several processes may call
// this at once.
void replace_result(const Folder& result, const DropCaptures& drop_captures);

// Completes a replace_result() that was interrupted, if there was one.
void resume_replacing(const Folder& result);

}  // namespace eaves::store
