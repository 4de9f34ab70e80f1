// A result: a folder with one file for each launched process or rank.
//
//   rank-N.sqlite       the profile of rank N; a program outside MPI is rank 0
//   rank-N.sqlite.part  the same while it is written
//   rank-N.events       its events, if it has any (trace/recording.hpp)
//   rank-N.pending      a link to the captures, until they are stored
//   rank-N.snapshot     a profile of rank N so far, in case the captures are lost
//   rank-N.lock         locked by the `eaves` of rank N while it runs (file_lock.hpp)
//   job.pending         the MPI job that is writing here, or was cut short (job_folder.hpp)
//   job.lock            for the moment in which one of its ranks takes the folder
//   report.html         the page
//   next.*              the run that will replace all this (replacement.hpp)
//
// Nothing else in the folder is ours, so nothing else is ever removed.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

namespace eaves::store {

class Folder {
 public:
  explicit Folder(std::filesystem::path path) : path_(std::move(path)) {}

  // Makes the folder, or takes an empty one. A result is taken too if `force` is set, and is left
  // as it is.
  static Folder create(const std::filesystem::path& path, bool force);
  // Makes PROGRAM.eaves in the working directory, or else PROGRAM-2.eaves, and so on.
  static Folder create_for(std::string_view program);

  // Opens an existing result. The ".eaves" may be left out of the path.
  static Folder open(const std::filesystem::path& path);
  // The result in the working directory that was written last.
  static Folder newest();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path file(std::uint32_t rank) const;
  [[nodiscard]] std::filesystem::path events(std::uint32_t rank) const;
  [[nodiscard]] std::filesystem::path pending_link(std::uint32_t rank) const;
  [[nodiscard]] std::filesystem::path snapshot(std::uint32_t rank) const;
  [[nodiscard]] std::filesystem::path page() const;
  [[nodiscard]] std::filesystem::path job_mark() const;
  [[nodiscard]] std::filesystem::path job_lock() const;
  [[nodiscard]] std::filesystem::path run_lock(std::uint32_t rank) const;
  [[nodiscard]] Folder replacement() const;

  // These list, in order, the ranks that have a result file, a pending link and a snapshot.
  [[nodiscard]] std::vector<std::uint32_t> stored_ranks() const;
  [[nodiscard]] std::vector<std::uint32_t> pending_ranks() const;
  [[nodiscard]] std::vector<std::uint32_t> snapshot_ranks() const;
  // Lists the ranks whose `eaves` is running, in order. Such an `eaves` must not call this, because
  // testing its own lock would release it.
  // Waits as long as `patience` for all of them to end.
  [[nodiscard]] std::vector<std::uint32_t> running_ranks(
      std::chrono::milliseconds patience = {}) const;

  void remove_snapshot(std::uint32_t rank) const;
  // Call this before the rank's profile is written, which makes both count as stored.
  void write_events(std::uint32_t rank, std::string_view bytes) const;

  // Removes the locks of ranks that were killed, if we may.
  void remove_stale_locks() const;
  void check_not_running() const;
  [[noreturn]] void refuse_as_running() const;

  // Whether a run has stored or begun anything here.
  [[nodiscard]] bool holds_result() const { return !rank_entries().empty(); }
  // The files that make up the result, with its page.
  [[nodiscard]] std::vector<std::filesystem::path> own_entries() const;

 private:
  [[nodiscard]] std::vector<std::uint32_t> ranks_with(std::string_view suffix) const;
  [[nodiscard]] std::vector<std::filesystem::path> rank_entries() const;

  std::filesystem::path path_;
};

}  // namespace eaves::store
