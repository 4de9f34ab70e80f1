#include "views/model/source_notes.hpp"

#include <fmt/core.h>

#include "base/words.hpp"

namespace eaves::views {

std::vector<std::string> source_notes(const eaves::Table<profile::File>& files) {
  using Text = profile::File::Text;
  std::vector<std::string> notes;
  const auto note = [&](Text text, std::string_view problem, std::string_view remedy) {
    constexpr std::size_t most_paths = 3;
    std::vector<std::string_view> paths;
    for (const profile::File& file : files) {
      if (file.text == text) paths.push_back(file.path);
    }
    if (paths.empty()) return;
    notes.push_back(fmt::format("{}: {}. {}", problem, first_few(paths, most_paths), remedy));
  };
  note(
      Text::changed, "Source that has changed since the build is not shown",
      "Line numbers are those of the build. Rebuild, or give the earlier text with --source-path.");
  note(Text::missing, "Source was not found", "--source-path FOLDER says where it is.");
  note(Text::unchecked, "Source from --source-path is newer than the build, and may differ from it",
       "The compiler left no checksum, so only the lines of its functions were checked.");
  return notes;
}

}  // namespace eaves::views
