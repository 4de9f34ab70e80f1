#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <exception>

#include "base/error.hpp"
#include "cli/command.hpp"
#include "cli/large_stack.hpp"
#include "cli/recording/snapshots.hpp"
#include "cli/shell/reference.hpp"
#include "render/utf8.hpp"
#include "views/model/nearest.hpp"

namespace eaves::cli {
namespace {

constexpr std::array makers{run_command,    count_command,   survey_command, roofs_command,
                            report_command, compare_command, export_command};

// Opens /dev/null in place of each closed standard stream. Otherwise one of our files could get the
// number of stderr, and the summary would be written into it. The program still finds them closed.
void occupy_closed_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
}

Usage whole_usage() {
  return {.purpose = "Exact FLOP counts and a roofline from one run of an unmodified program",
          .epilogue = R"(Examples:
  eaves run -- ./app input.dat
  eaves report --view roofline
  eaves compare before.eaves after.eaves
  mpirun -n 4 eaves run -o job.eaves -- ./app

`eaves COMMAND --help` lists a command's options, and `eaves --version` gives the version.
`eaves --generate man|bash|zsh` prints the man page, or completion for that shell.
)"};
}

void print_overview(std::FILE* out, std::span<const Usage> usages) {
  const Usage whole = whole_usage();
  fmt::print(out, "{}.\n\nUsage: eaves COMMAND [OPTIONS]\n\n", whole.purpose);
  for (const Usage& usage : usages) fmt::print(out, "  {:<9}{}\n", usage.name, usage.purpose);
  fmt::print(out, "\n{}", whole.epilogue);
}

void generate(std::string_view kind, std::span<const Usage> usages) {
  const std::string text = kind == "man"    ? man_page(whole_usage(), usages, EAVES_VERSION)
                           : kind == "bash" ? bash_completion(usages)
                           : kind == "zsh"  ? zsh_completion(usages)
                                            : "";
  if (text.empty()) fail("--generate takes one of man, bash and zsh");
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    fail_with_errno("cannot write to stdout");
  }
}

int dispatch(std::vector<std::string> arguments) {
  std::vector<std::unique_ptr<Command>> commands;
  std::vector<Usage> usages;
  usages.reserve(makers.size());
  for (const auto make : makers) usages.push_back(commands.emplace_back(make())->usage());

  if (arguments.empty()) {
    print_overview(stderr, usages);
    return static_cast<int>(Status::failed);
  }
  if (arguments.size() > 1 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  const std::string& name = arguments.front();
  if (name == "-h" || name == "--help" || name == "help") {
    print_overview(stdout, usages);
    return 0;
  }
  if (name == "--version" || name == "-V") {
    fmt::print("eaves {}\n", EAVES_VERSION);
    return 0;
  }
  if (name == snapshot_option) {
    write_snapshot(std::span(arguments).subspan(1));
    return 0;
  }
  if (name == "--generate") {
    generate(arguments.size() == 2 ? arguments[1] : "", usages);
    return 0;
  }

  std::vector<std::string> names;
  for (std::size_t i = 0; i < usages.size(); ++i) {
    if (usages[i].name == name)
      return parse(usages[i], std::span(arguments).subspan(1)) ? commands[i]->run() : 0;
    names.push_back(usages[i].name);
  }
  if (name.starts_with("--") && name != "--") {
    const std::vector<std::string> options{"--help", "--version", "--generate"};
    const std::string suggestion = views::suggest(name, options);
    fail("{} is no option of `eaves` itself; {}", name,
         suggestion.empty() ? "name a command first, as in `eaves run`" : suggestion);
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
  return eaves::cli::with_large_stack([&] {
    try {
      return eaves::cli::dispatch({argv + 1, argv + argc});
    } catch (const std::exception& error) {
      std::fprintf(stderr, "eaves: %s\n", eaves::render::printable(error.what()).c_str());
      const auto* ours = dynamic_cast<const eaves::Error*>(&error);
      return static_cast<int>(ours ? ours->status() : eaves::Status::failed);
    }
  });
}
