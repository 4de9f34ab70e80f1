#include "cli/command.hpp"
#include "cli/recording/record.hpp"
#include "views/reports/view.hpp"

namespace eaves::cli {
namespace {

class Count : public Command {
 public:
  Usage usage() override {
    return {.name = "count",
            .purpose = "Run a program and say how many floating-point operations it did",
            .synopsis = "[OPTIONS] -- PROGRAM [ARGUMENTS]",
            .options = recording_.options(),
            .program = &recording_.command,
            .epilogue =
                R"(The program keeps stdin, stdout and its exit status. The count goes to stderr.

Examples:
  eaves count -- ./app input.dat
  eaves count --flop-rule advisor -- ./app
)"};
  }

  int run() override { return recording_.run(views::flop_count); }

 private:
  Recording recording_;
};

}  // namespace

std::unique_ptr<Command> count_command() { return std::make_unique<Count>(); }

}  // namespace eaves::cli
