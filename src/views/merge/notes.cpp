#include "views/merge/notes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/words.hpp"
#include "views/model/nearest.hpp"
#include "views/units.hpp"

namespace eaves::views {

std::vector<std::string> run_notes(const profile::Profile& profile) {
  const profile::Run& run = profile.run;
  std::vector<std::string> notes = run.notes;
  for (const std::string& name : run.unmatched) {
    std::vector<std::string> others;
    for (const profile::Function& function : profile.functions) {
      if (function.name != name) others.push_back(function.name);
    }
    const std::string suggestion = suggest(name, others);
    notes.push_back(fmt::format("--only found no function or region '{}' in what was measured{}{}",
                                name, run.only_is_ignored ? ", so it left nothing out" : "",
                                suggestion.empty() ? "." : "; " + suggestion));
  }
  if (std::ranges::any_of(profile.mixes, [](const profile::NodeMix& row) {
        return row.mix.kind.operation == isa::Operation::unclassified;
      })) {
    notes.emplace_back(
        "Some instructions are newer than Eaves' decoder. They ran, but their FLOPs and bytes are "
        "not counted; the instruction mix has them as unclassified.");
  }
  // Without figures, the notes of all other ranks are equal and merge into one.
  for (const auto& [reason, flop, instructions, cpu_ns] : run.omissions) {
    notes.push_back(
        run.rank != 0
            ? fmt::format("Left out {}: only rank 0 gives figures.", reason)
            : fmt::format("Left out {}: {} FLOP, {} instructions and {:.2f} s of CPU time.", reason,
                          flop, instructions, seconds(cpu_ns)));
  }
  return notes;
}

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
