#include "launch/program.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <optional>
#include <utility>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/spawn.hpp"
#include "base/text.hpp"

namespace eaves::launch {
namespace {

using capture::Executable;
using Verdict = Executable::Verdict;

std::vector<std::string> candidates_for(const std::string& name) {
  if (name.empty() || name.find('/') != std::string::npos) return {name};
  const char* variable = std::getenv("PATH");
  const std::string search = variable != nullptr ? variable : "/bin:/usr/bin";
  std::vector<std::string> paths;
  for (const std::string& folder : split(search + ':', ':')) {
    paths.push_back(folder.empty() ? name : fmt::format("{}/{}", folder, name));
  }
  return paths;
}

bool is_missing(const Executable& file) {
  return file.verdict == Verdict::refused && (file.error == ENOENT || file.error == ENOTDIR);
}

[[noreturn]] void refuse(const Executable& file) {
  throw Error(fmt::format("cannot run {}: {}", file.name, file.reason),
              is_missing(file) ? Status::not_found : Status::cannot_execute);
}

bool is_text(const std::string& path) {
  const MappedFile mapping(open_regular_file(path).get());
  const auto start = mapping.bytes().first(std::min<std::size_t>(mapping.bytes().size(), 128));
  return std::ranges::find(start, '\0') == start.end();
}

// As execvp does, takes a text file without a #! line for a shell script.
Executable examine_or_use_shell(const std::string& path, std::vector<std::string> command) {
  Executable file = capture::examine(path, command);
  if (file.verdict != Verdict::refused || file.error != ENOEXEC || !is_text(path)) return file;
  command.front() = path;
  command.insert(command.begin(), "/bin/sh");
  return capture::examine("/bin/sh", std::move(command));
}

}  // namespace

Program find_program(std::vector<std::string> command) {
  if (command.empty()) fail("no program to run: name one after --");
  const std::string name = command.front();
  std::optional<Executable> denied;
  for (const std::string& path : candidates_for(name)) {
    Executable file = examine_or_use_shell(path, command);
    if (file.verdict == Verdict::runnable) return {std::move(command), std::move(file)};
    if (file.verdict == Verdict::refused && file.error == EACCES) {
      if (!denied) denied = std::move(file);
    } else if (!is_missing(file) || access(path.c_str(), F_OK) == 0 ||
               name.find('/') != std::string::npos) {
      refuse(file);
    }
  }
  if (denied) refuse(*denied);
  const std::string hint =
      access(name.c_str(), X_OK) == 0 ? fmt::format("; for the one here, write ./{}", name) : "";
  throw Error(fmt::format("cannot run {}: it is not found on PATH{}", name, hint),
              Status::not_found);
}

std::vector<std::string> libraries_of(const Program& program) {
  const Descriptor output(memfd_create("ldd", MFD_CLOEXEC));
  const pid_t child = spawn("ldd", {"ldd", "--", program.executable.elf},
                            {.output = output.get(), .error = Streams::none});
  if (child > 0) waitpid(child, nullptr, 0);

  // A line is "\tNAME => PATH (ADDRESS)", without the name if that is a path itself.
  constexpr std::string_view arrow = " => ";
  std::vector<std::string> paths;
  for (const std::string& line :
       split(file_text(fmt::format("/proc/self/fd/{}", output.get())), '\n')) {
    const std::size_t at = line.find(arrow);
    const std::size_t begin = at != std::string::npos ? at + arrow.size() : 1;
    const std::size_t end = line.rfind(" (");
    if (begin < end && end != std::string::npos) paths.push_back(line.substr(begin, end - begin));
  }
  return paths;
}

}  // namespace eaves::launch
