#include "views/compare/circumstances.hpp"

#include <fmt/core.h>

namespace eaves::views {

std::vector<std::string> differences_between(const Models& models) {
  std::vector<std::string> sentences;
  if (models[0]->run.command != models[1]->run.command) {
    sentences.emplace_back("The commands differ.");
  }
  const auto tell = [&](std::string_view subject, const auto& describe) {
    const std::string a = describe(*models[0]);
    const std::string b = describe(*models[1]);
    if (a != b) sentences.push_back(fmt::format("The {} differ: {} in A, {} in B.", subject, a, b));
  };
  tell("machines", [](const Model& model) {
    const std::string& cpu = model.machine.cpu;
    return model.run.host + (cpu.empty() ? "" : " (" + cpu + ')');
  });
  tell("exit statuses", [](const Model& model) {
    return model.run.exit_code < 0 ? "unknown" : std::to_string(model.run.exit_code);
  });
  if (models[0]->has_lower_bounds || models[1]->has_lower_bounds)
    sentences.emplace_back(
        "Cold calls leave some totals lower bounds; --contexts all makes them exact.");
  return sentences;
}

Facts circumstances(const Models& models, const Both<std::string>& names) {
  Facts facts;
  for (const std::size_t side : {0, 1}) {
    const profile::Run& run = models[side]->run;
    std::string detail = shell_command(run.command);
    if (run.world_size > 1) detail += " on " + counted(models[side]->ranks, "rank");
    if (run.exit_code > 0) detail += fmt::format(", exit status {}", run.exit_code);
    facts.push_back({std::string(side_names[side]), names[side], std::move(detail)});
  }
  const std::vector<std::string> differences = differences_between(models);
  if (!differences.empty()) facts.push_back({"Note", join(differences, " ")});
  return facts;
}

}  // namespace eaves::views
