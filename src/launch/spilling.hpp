// Moves the captures of processes that have ended from memory to disk, so that a script of
// thousands of short processes does not fill /dev/shm. A link takes the place of each file.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/file.hpp"
#include "launch/capture_folder.hpp"

namespace eaves::launch {

using HeldFile = std::pair<std::filesystem::path, Descriptor>;

class Spilling {
 public:
  // `files` are all captures so far, in the order of their making. Those that are moved get new
  // descriptors. Whatever cannot be moved stays where it is.
  void spill_some(std::span<HeldFile> files);

 private:
  bool move(HeldFile& file);

  std::optional<CaptureFolder> folder_;
  bool has_failed_ = false;
  std::size_t next_ = 0;
  std::vector<std::size_t> running_;  // files that were passed over because they were in use
};

}  // namespace eaves::launch
