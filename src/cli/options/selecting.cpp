#include "cli/options/selecting.hpp"

#include "collect/attribution/selection.hpp"
#include "views/model/nearest.hpp"

namespace eaves::cli {

Options Selecting::options() {
  return {{"--start-paused", "", "Measure nothing until the program resumes", &start_paused},
          {"--only", "FUNCTION", "Keep only the work beneath this function or region", &only}};
}

std::vector<std::string> Selecting::arguments() const {
  std::vector<std::string> words;
  if (start_paused) words.emplace_back("--start-paused");
  for (const std::string& name : only) words.insert(words.end(), {"--only", name});
  return words;
}

void Selecting::edit_notes(profile::Profile& profile, std::uint32_t rank) const {
  for (std::string& note : profile.run.notes) {
    if (rank != 0 && note.starts_with(collect::left_out_start)) {
      note.replace(note.rfind(':'), std::string::npos, ": only rank 0 gives figures.");
    }
  }
  for (const std::string& name : only) {
    for (std::string& note : profile.run.notes) {
      if (!note.starts_with(collect::unmatched_note(name))) continue;
      std::vector<std::string> names;
      for (const profile::Function& function : profile.functions) {
        if (function.name != name) names.push_back(function.name);
      }
      const std::string suggestion = views::suggest(name, names);
      if (!suggestion.empty()) note.replace(note.size() - 1, 1, "; " + suggestion);
    }
  }
}

}  // namespace eaves::cli
