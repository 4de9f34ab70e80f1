#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <exception>

#include "base/error.hpp"
#include "cli/command.hpp"
#include "render/utf8.hpp"
#include "views/nearest.hpp"

namespace eaves::cli {
namespace {

constexpr std::array makers{run_command, count_command, roofs_command, report_command,
                            compare_command};

// Otherwise a file of ours could get the number of a closed stderr, and the summary would be
// written into it. The stand-ins take no output, and the program finds them closed.
void occupy_closed_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
}

void print_overview(std::FILE* out) {
  fmt::print(out, "{}", R"(Exact FLOP counts and a roofline from one run of an unmodified program.

Usage: eaves COMMAND [OPTIONS]

)");
  for (const auto make : makers) {
    const Usage usage = make()->usage();
    fmt::print(out, "  {:<9}{}\n", usage.name, usage.purpose);
  }
  fmt::print(out, "{}", R"(
Examples:
  eaves run -- ./app input.dat
  eaves report --view roofline
  eaves compare before.eaves after.eaves
  mpirun -n 4 eaves run -o job.eaves -- ./app

`eaves COMMAND --help` lists a command's options, and `eaves --version` gives the version.
)");
}

int dispatch(std::vector<std::string> arguments) {
  if (arguments.empty()) {
    print_overview(stderr);
    return static_cast<int>(Status::failed);
  }
  if (arguments.size() > 1 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  const std::string& name = arguments.front();
  if (name == "-h" || name == "--help" || name == "help") {
    print_overview(stdout);
    return 0;
  }
  if (name == "--version" || name == "-V") {
    fmt::print("eaves {}\n", EAVES_VERSION);
    return 0;
  }

  std::vector<std::string> names;
  for (const auto make : makers) {
    const std::unique_ptr<Command> command = make();
    const Usage usage = command->usage();
    if (usage.name == name)
      return parse(usage, std::span(arguments).subspan(1)) ? command->run() : 0;
    names.push_back(usage.name);
  }
  if (name == "--" || name.find('/') != std::string::npos) {
    fail("name a command first, as in `eaves run -- PROGRAM`");
  }
  fail("there is no command '{}'; {}", name, views::suggest_or_list(name, names));
}

}  // namespace
}  // namespace eaves::cli

int main(int argc, char** argv) {
  eaves::cli::occupy_closed_streams();
  try {
    return eaves::cli::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "eaves: %s\n", eaves::render::printable(error.what()).c_str());
    const auto* ours = dynamic_cast<const eaves::Error*>(&error);
    return static_cast<int>(ours ? ours->status() : eaves::Status::failed);
  }
}
