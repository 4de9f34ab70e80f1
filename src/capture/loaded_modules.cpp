#include "capture/loaded_modules.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <climits>

#include "base/file.hpp"

namespace eaves::capture {

void announce_module(std::string_view captures, const std::string& path) {
  // Only a write of up to PIPE_BUF bytes is never mixed with that of another process.
  if (!path.starts_with('/') || path.starts_with("/usr/lib") || path.starts_with("/usr/bin/") ||
      path.size() >= PIPE_BUF) {
    return;
  }
  const std::string fifo = std::string(captures).append("/").append(loaded_modules_name);
  // As we open it for reading too, a write cannot raise SIGPIPE in the program.
  const Descriptor descriptor(open(fifo.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  [[maybe_unused]] const ssize_t written = write(descriptor.get(), path.c_str(), path.size() + 1);
}

}  // namespace eaves::capture
