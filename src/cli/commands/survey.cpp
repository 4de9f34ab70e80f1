#include "cli/command.hpp"
#include "cli/recording/record.hpp"
#include "views/reports/view.hpp"

namespace eaves::cli {
namespace {

class Survey : public Command {
 public:
  Usage usage() override {
    Options options = recording_.options();
    std::erase_if(options, [](const Option& option) {
      return option.names != "-o,--output" && option.names != "--force" &&
             option.names != "--source-path";
    });
    return {.name = "survey",
            .purpose = "Run a program natively, and only time its functions and loops",
            .synopsis = "[OPTIONS] -- PROGRAM [ARGUMENTS]",
            .options = options,
            .program = &recording_.command,
            .epilogue =
                R"(The program keeps stdin, stdout and its exit status. The summary goes to stderr.

Examples:
  eaves survey -- ./app input.dat
  eaves survey -o times.eaves -- ./app && eaves run --time-from times.eaves -- ./app
)"};
  }

  int run() override {
    return recording_.run([](const views::Model& model) {
      return views::make_report(views::view_named("summary"), model);
    });
  }

 private:
  Recording recording_{.always_stored = true, .is_survey = true};
};

}  // namespace

std::unique_ptr<Command> survey_command() { return std::make_unique<Survey>(); }

}  // namespace eaves::cli
