#include "cli/recording/experiments.hpp"

#include "base/error.hpp"
#include "experiment/experiments.hpp"
#include "store/result_file.hpp"

namespace eaves::cli {
namespace {

std::int64_t computing_ns(const profile::Profile& profile) {
  std::int64_t ns = 0;
  for (const profile::Disassembly& row : profile.disassembly)
    ns += profile.functions[row.function].is_mpi ? 0 : row.cpu_ns;
  return ns;
}

}  // namespace

void add_experiments_to_job(const store::Folder& folder, std::uint32_t own_rank) {
  try {
    profile::Profile chosen = store::read_profile(folder.file(own_rank), store::Detail::source);
    // The last to end is often a rank that only hands out work, so another is looked at too.
    const std::vector<std::uint32_t> ranks = folder.stored_ranks();
    if (ranks.size() > 1) {
      const std::uint32_t rank = ranks.back() != own_rank ? ranks.back() : ranks[ranks.size() - 2];
      profile::Profile other = store::read_profile(folder.file(rank), store::Detail::source);
      if (other.machine.kind == chosen.machine.kind && computing_ns(other) > computing_ns(chosen))
        chosen = std::move(other);
    }
    experiment::run_experiments(chosen);
    if (!chosen.experiments.empty()) store::write_profile(chosen, folder.file(chosen.run.rank));
  } catch (const Error&) {
    // The report that follows says what is wrong with a file.
  }
}

}  // namespace eaves::cli
