#include "base/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>

#include <cerrno>
#include <utility>

namespace eaves {

pid_t spawn(const std::string& file, std::vector<std::string> arguments, Streams streams) {
  std::vector<char*> words(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) words[i] = arguments[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [from, to] : {std::pair(streams.input, STDIN_FILENO),
                                 {streams.output, STDOUT_FILENO},
                                 {streams.error, STDERR_FILENO}}) {
    if (from == Streams::none)
      posix_spawn_file_actions_addopen(&actions, to, "/dev/null", O_RDWR, 0);
    else if (from != to)
      posix_spawn_file_actions_adddup2(&actions, from, to);
  }
  pid_t child = 0;
  const int error = posix_spawnp(&child, file.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  return error == 0 ? child : -1;
}

}  // namespace eaves
