#include "cli/command.hpp"
#include "cli/options/event_budget.hpp"
#include "cli/options/time_from.hpp"
#include "cli/output/page.hpp"
#include "cli/recording/record.hpp"
#include "views/reports/view.hpp"

namespace eaves::cli {
namespace {

class RunCommand : public Command {
 public:
  Usage usage() override {
    return {.name = "run",
            .purpose = "Run a program once; count its FLOPs and bytes, and time its loops",
            .synopsis = "[OPTIONS] -- PROGRAM [ARGUMENTS]",
            .options = recording_.options() +
                       Options{time_from_option(recording_.time_from), open_option(recording_.open),
                               event_budget_option(recording_.event_budget)} +
                       recording_.access.options(),
            .program = &recording_.command,
            .epilogue =
                R"(The program keeps stdin, stdout and its exit status. The summary goes to stderr.

Examples:
  eaves run -- ./app input.dat
  eaves run -o before.eaves --force -- python3 model.py
  eaves run --access -- ./app input.dat
  mpirun -n 4 eaves run -o job.eaves -- ./app
)"};
  }

  int run() override {
    return recording_.run([this](const views::Model& model) {
      views::Report report = views::make_report(views::view_named("summary"), model);
      if (recording_.access.asks_for_more() && model.run.world_size == 1) {
        report.sections.push_back(views::access(model, {.top = 10}).sections.front());
        report.next_purpose = "all memory accesses";
        report.next = {"--view", "access"};
      }
      return report;
    });
  }

 private:
  Recording recording_{.event_budget = usual_event_budget,
                       .access = {.mode = "light"},
                       .always_stored = true,
                       .with_roofs = true,
                       .with_experiments = true,
                       .with_page = true};
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<RunCommand>(); }

}  // namespace eaves::cli
