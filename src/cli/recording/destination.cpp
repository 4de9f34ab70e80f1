#include "cli/recording/destination.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "cli/recording/rank.hpp"
#include "cli/recording/record.hpp"
#include "launch/collection.hpp"
#include "store/job_folder.hpp"
#include "store/replacement.hpp"

namespace eaves::cli {
namespace {

void drop_captures(const store::Folder& folder) {
  for (const std::uint32_t rank : folder.pending_ranks()) abandon(folder, rank);
}

}  // namespace

Destination::Destination(const std::string& name, bool force, const std::string& program,
                         const std::optional<launch::Job>& job)
    : result_(name), working_(name) {
  if (name.empty()) {
    result_ = working_ = job ? store::join_folder_for(program, mark_of(*job), job->rank)
                             : store::Folder::create_for(program);
    lock(job ? job->rank : 0);
  } else if (job) {
    working_ = store::join_folder(name, mark_of(*job), job->rank, force, drop_captures);
    lock(job->rank);
  } else {
    result_.check_not_running();
    store::Folder::create(name, force);
    lock(0);
    working_ = store::working_folder(result_, drop_captures);
  }
}

Destination::~Destination() {
  release();
  rmdir(working_.path().c_str());
  rmdir(result_.path().c_str());
}

void Destination::lock(std::uint32_t rank) {
  if (!lock_.emplace(result_.run_lock(rank), store::FileLock::IfHeld::give_up))
    result_.refuse_as_running();
}

void Destination::publish() const {
  if (replaces()) store::replace_result(result_, drop_captures);
}

void abandon(const store::Folder& folder, std::uint32_t rank) {
  try {
    launch::Collection::reopen(folder.pending_link(rank)).discard();
  } catch (const Error&) {
    // Those captures are gone, or not ours to remove.
  }
}

std::optional<std::string> finish_replacement(const store::Folder& result) {
  store::resume_replacing(result);
  const store::Folder next = result.replacement();
  if (!std::filesystem::exists(next.path())) return std::nullopt;
  if (!result.running_ranks().empty())
    return "This is the older result: the run that will replace it is still running.";

  std::optional<std::string> note;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      note = fmt::format("This is the older result, as the newer one in {} is unfinished: {}.",
                         next.path().string(), error.what());
    }
  };
  // Each node of a job can finish only its own ranks.
  const std::vector<std::uint32_t> pending = next.pending_ranks();
  for (const std::uint32_t rank : pending)
    attempt([&] { finish_collection(next, rank, pending.back() + 1); });
  if (!note && !next.stored_ranks().empty())
    attempt([&] { store::replace_result(result, drop_captures); });
  return note;
}

}  // namespace eaves::cli
