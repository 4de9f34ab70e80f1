// The user's cache: small private files that are cheap to lose, so nothing here throws.
//
// Its folder is $XDG_CACHE_HOME/eaves or ~/.cache/eaves. What cannot be written there goes to a
// fallback folder under $TMPDIR, which is trusted only if nobody else could have written to it.
#pragma once

#include <chrono>
#include <set>
#include <string>

#include "base/file.hpp"

namespace eaves::machine {

std::set<std::string> cache_file_names();

// The newest text of that name; empty if there is none.
std::string read_cache_file(const std::string& name);

// Readers see the old text or the new one, never a part.
void write_cache_file(const std::string& name, const std::string& text);

// Holds the cache's lock for as long as the result lives. After `patience`, goes on without it.
Descriptor lock_cache(std::chrono::seconds patience);

}  // namespace eaves::machine
