// The result folder of a run that is under way. The run holds a lock there, by which others know
// that it is running, and an older result stays in place until publish().
#pragma once

#include <optional>
#include <string>

#include "launch/job.hpp"
#include "store/file_lock.hpp"
#include "store/folder.hpp"

namespace eaves::cli {

class Destination {
 public:
  // The folder is named after `program` if `name` is empty. Fails if another run is writing there.
  Destination(const std::string& name, bool force, const std::string& program,
              const std::optional<launch::Job>& job);
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  // Removes the folder if nothing was stored in it.
  ~Destination();

  // The folder under the name that the user gave.
  [[nodiscard]] const store::Folder& result() const { return result_; }
  // The folder that the run writes to until publish().
  [[nodiscard]] const store::Folder& working() const { return working_; }
  [[nodiscard]] bool replaces() const { return working_.path() != result_.path(); }

  // Call it once every rank is stored.
  void publish() const;
  // This rank no longer counts as running.
  void release() { lock_.reset(); }

 private:
  void lock(std::uint32_t rank);

  store::Folder result_;
  store::Folder working_;
  std::optional<store::FileLock> lock_;
};

// Removes the link of a rank and the captures that it leads to, if they are here and ours.
void abandon(const store::Folder& folder, std::uint32_t rank);

// Before a result is read: finishes a run that was to replace it, but whose `eaves` is gone.
// Returns a note for the reader if the old result is still there.
std::optional<std::string> finish_replacement(const store::Folder& result);

}  // namespace eaves::cli
