#include "collect/module_keeper.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <string>

#include "binary/kept_files.hpp"
#include "capture/loaded_modules.hpp"

namespace eaves::collect {

ModuleKeeper::ModuleKeeper(const std::filesystem::path& captures,
                           const std::filesystem::path& program) {
  std::error_code ignored;
  binary::keep_file(std::filesystem::canonical(program, ignored));
  const std::filesystem::path path = captures / capture::loaded_modules_name;
  // Opened for writing too, so that it never comes to an end between two writers.
  if (mkfifo(path.c_str(), S_IRUSR | S_IWUSR) == 0) {
    fifo_ = Descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC));
  }
}

ModuleKeeper::~ModuleKeeper() {
  if (!reader_.joinable()) return;
  // An empty path tells the thread to end.
  while (write(fifo_.get(), "", 1) < 0 && errno == EINTR) continue;
  reader_.join();
}

void ModuleKeeper::begin() {
  if (fifo_) reader_ = std::thread([this] { read_paths(); });
}

void ModuleKeeper::read_paths() const {
  std::string path;
  std::array<char, PIPE_BUF> buffer{};
  while (true) {
    const ssize_t size = read(fifo_.get(), buffer.data(), buffer.size());
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) return;
    for (const char c : std::span(buffer).first(size)) {
      if (c != '\0') {
        path += c;
      } else if (path.empty()) {
        return;
      } else {
        binary::keep_if_removable(std::exchange(path, {}));
      }
    }
  }
}

}  // namespace eaves::collect
