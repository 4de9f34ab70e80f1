// Starts a helper program.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <string>
#include <vector>

namespace eaves {

// The descriptors that become a helper's standard streams.
struct Streams {
  static constexpr int none = -1;  // stands for /dev/null

  int input = STDIN_FILENO;
  int output = STDOUT_FILENO;
  int error = STDERR_FILENO;
};

// Searches PATH for `file`, and does not wait. Returns the process's id, or -1 with errno set.
pid_t spawn(const std::string& file, std::vector<std::string> arguments, Streams streams);

}  // namespace eaves
