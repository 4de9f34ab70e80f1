// A result: a folder with one file for each launched process or rank.
//
//   rank-N.sqlite       the profile of rank N; a program outside MPI is rank 0
//   rank-N.sqlite.part  the same while it is written
//   rank-N.pending      a link to the captures, until they are stored
//   job.pending         the MPI job that is writing here, or was cut short (job_folder.hpp)
//   job.lock            for the moment in which one of its ranks takes the folder
//   report.html         the page
//
// Nothing else in the folder is ours, so nothing else is ever removed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

namespace eaves::store {

class Folder {
 public:
  explicit Folder(std::filesystem::path path) : path_(std::move(path)) {}

  // Makes the folder, or takes an empty one. A result is taken too if `force` is set, and is still
  // whole on return: clear() it when nothing can stop the new run any more.
  static Folder create(const std::filesystem::path& path, bool force);
  // Makes PROGRAM.eaves in the working directory, or else PROGRAM-2.eaves, and so on.
  static Folder create_for(std::string_view program);

  // An existing result. The ".eaves" may be left out.
  static Folder open(const std::filesystem::path& path);
  // The result in the working directory that was written last.
  static Folder newest();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path file(std::uint32_t rank) const;
  [[nodiscard]] std::filesystem::path pending_link(std::uint32_t rank) const;
  [[nodiscard]] std::filesystem::path page() const;
  [[nodiscard]] std::filesystem::path job_mark() const;
  [[nodiscard]] std::filesystem::path job_lock() const;

  // The ranks that have a file, and those that have a link; in order.
  [[nodiscard]] std::vector<std::uint32_t> stored_ranks() const;
  [[nodiscard]] std::vector<std::uint32_t> pending_ranks() const;

  void clear() const;

 private:
  [[nodiscard]] std::vector<std::uint32_t> ranks_with(std::string_view suffix) const;
  [[nodiscard]] std::vector<std::filesystem::path> rank_entries() const;

  std::filesystem::path path_;
};

}  // namespace eaves::store
