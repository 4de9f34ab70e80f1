// Finds the text that a program was built from, and refuses any other.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.hpp"

namespace eaves::collect {

struct SourceFile {
  profile::File::Text state = profile::File::Text::missing;
  std::vector<std::string> lines;  // without line ends; empty unless the text may be shown
};

class SourceFiles {
 public:
  // Without `folders`, a file is sought at its recorded path. With them, it is sought only beneath
  // them, so that a result from somebody else cannot name what else is read.
  SourceFiles(const profile::Profile& profile, std::span<const std::string> folders)
      : profile_(profile), folders_(folders) {}

  const SourceFile& of(profile::FileId id);

 private:
  [[nodiscard]] std::vector<std::filesystem::path> places_of(const profile::File& file) const;
  [[nodiscard]] SourceFile read(profile::FileId id, const std::filesystem::path& place) const;
  [[nodiscard]] bool has_functions_in_place(profile::FileId id,
                                            std::span<const std::string> lines) const;

  const profile::Profile& profile_;
  std::span<const std::string> folders_;
  std::map<profile::FileId, SourceFile> files_;
};

}  // namespace eaves::collect
