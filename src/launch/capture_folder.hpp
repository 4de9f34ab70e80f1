// A private folder on local storage for the captures of one launch. Whoever is responsible for it
// holds a lock on it, so one that nobody holds was left by an `eaves` that was killed.
#pragma once

#include <filesystem>
#include <optional>

#include "base/file.hpp"

namespace eaves::launch {

class CaptureFolder {
 public:
  // Also removes this user's abandoned folders, once nobody is likely to come back for them.
  // `link` is made to lead to the new one, unless it is empty.
  static CaptureFolder create(const std::filesystem::path& link);

  // Makes a folder on a local disk that belongs to the capture folder `owner`, and is removed with
  // it. Returns nothing unless `owner` is in memory and there is such a disk with room.
  static std::optional<CaptureFolder> create_on_disk_for(const std::filesystem::path& owner);

  // Fails unless `link` leads to an abandoned folder that create() made for this user.
  static CaptureFolder take_over(const std::filesystem::path& link);

  // The folder that `link` leads to, only to be read: it stays another's.
  static CaptureFolder visit(const std::filesystem::path& link);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool is_linked() const { return !link_.empty(); }

  // Removes the link too. Does nothing the second time, or after a move.
  void remove();

 private:
  static std::optional<CaptureFolder> create_in(const std::filesystem::path& storage);

  std::filesystem::path path_;
  std::filesystem::path link_;
  Descriptor lock_;
};

}  // namespace eaves::launch
