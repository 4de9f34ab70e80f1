// Runs the experiments of a job, once no rank is working any more.
#pragma once

#include <cstdint>

#include "store/folder.hpp"

namespace eaves::cli {

// The last rank to end calls this. The experiments go into one rank's file, and stand for all ranks
// that ran the same code. A job whose files cannot be read or rewritten stays without.
void add_experiments_to_job(const store::Folder& folder, std::uint32_t own_rank);

}  // namespace eaves::cli
