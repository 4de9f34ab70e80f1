// A command of `eaves`, described as data so that only parse.cpp needs the parser.
//
// To add one, write a Command in a file of its own, declare its maker here and list it in main.cpp.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace eaves::cli {

struct Option {
  std::string names;  // "-o,--output"; without dashes, a positional argument
  std::string value;  // what help calls its value
  std::string help;
  // A bool is a flag. A vector takes the option several times. What is there is the default.
  std::variant<bool*, std::string*, std::uint32_t*, std::vector<std::string>*> target;
  std::vector<std::string> choices;  // of a string, if it is not free
  std::string if_bare;               // of a string whose "=VALUE" may be left out: its value then
  std::vector<std::string> hints;    // what a shell completes a free string to
};
using Options = std::vector<Option>;

inline Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Usage {
  std::string name;
  std::string purpose;
  std::string synopsis;  // what follows the name
  Options options;
  std::vector<std::string>* program = nullptr;  // takes all from `--` or the first other word on
  std::string epilogue;                         // examples, and what else help should say
};

class Command {
 public:
  virtual ~Command() = default;

  // Its options point into the command.
  virtual Usage usage() = 0;
  // Returns the exit status.
  virtual int run() = 0;
};

// Fills in the options' targets. Returns false if it printed help instead.
bool parse(const Usage& usage, std::span<const std::string> arguments);

std::unique_ptr<Command> run_command();
std::unique_ptr<Command> count_command();
std::unique_ptr<Command> survey_command();
std::unique_ptr<Command> report_command();
std::unique_ptr<Command> roofs_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> export_command();

}  // namespace eaves::cli
