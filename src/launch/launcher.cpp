// Finds the programs in a launcher's command line.
#include <algorithm>
#include <array>
#include <filesystem>
#include <span>
#include <string_view>

#include "base/error.hpp"
#include "launch/job.hpp"
#include "launch/program.hpp"

namespace eaves::launch {
namespace {

// A value such as "4" is no program anyway. These are the options whose values might name one.
std::size_t values_after(std::string_view option) {
  constexpr auto with_two = std::to_array<std::string_view>({"mca", "gmca", "env", "genv"});
  constexpr auto with_one = std::to_array<std::string_view>(
      {"x",           "H",          "host",     "hosts",    "hostfile",
       "machinefile", "f",          "map-by",   "rank-by",  "bind-to",
       "wdir",        "wd",         "path",     "launcher", "launcher-exec",
       "bootstrap",   "J",          "job-name", "p",        "partition",
       "A",           "account",    "w",        "nodelist", "prolog",
       "epilog",      "task-prolog"});
  option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
  const auto is_in = [&](const auto& names) { return std::ranges::count(names, option) != 0; };
  return is_in(with_two) ? 2 : is_in(with_one) ? 1 : 0;
}

// Launchers also look in the working directory.
bool names_program(const std::string& word) {
  return std::ranges::any_of(std::array{word, "./" + word}, [](const std::string& name) {
    try {
      find_program({name});
      return true;
    } catch (const Error&) {
      return false;
    }
  });
}

}  // namespace

bool is_launcher(const std::vector<std::string>& command) {
  constexpr auto launchers = std::to_array<std::string_view>(
      {"mpirun", "mpiexec", "orterun", "prterun", "oshrun", "srun", "aprun", "jsrun", "prun"});
  const std::filesystem::path name = std::filesystem::path(command.front()).filename();
  if (name == "flux") return command.size() > 1 && (command[1] == "run" || command[1] == "submit");
  const std::string family = name.extension();  // as in Debian's mpirun.openmpi
  return std::ranges::count(launchers, name.stem().native()) != 0 &&
         (family.empty() || family == ".openmpi" || family == ".mpich" || family == ".hydra");
}

std::vector<std::string> before_each_program(const std::vector<std::string>& command,
                                             const std::vector<std::string>& words) {
  const std::size_t own_words = std::filesystem::path(command.front()).filename() == "flux" ? 2 : 1;
  std::vector<std::string> result(command.begin(), command.begin() + own_words);
  bool has_program = false;
  std::size_t values = 0;
  for (const std::string& word : std::span(command).subspan(own_words)) {
    if (word == ":") {
      has_program = false;
    } else if (values > 0) {
      --values;
    } else if (!has_program && word.starts_with('-')) {
      values = values_after(word);
    } else if (!has_program && (word.find('/') != std::string::npos || names_program(word))) {
      result.insert(result.end(), words.begin(), words.end());
      has_program = true;
    }
    result.push_back(word);
  }
  if (!has_program) {
    result.insert(result.end(), words.begin(), words.end());
    result.emplace_back("PROGRAM");
  }
  return result;
}

}  // namespace eaves::launch
