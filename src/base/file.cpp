#include "base/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace eaves {

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

Descriptor open_regular_file(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return Descriptor();
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

MappedFile::MappedFile(int fd, std::size_t max_bytes) {
  struct stat status {};
  if (fstat(fd, &status) != 0) return;
  const auto size = std::min(static_cast<std::size_t>(status.st_size), max_bytes);
  const void* data = mmap(nullptr, size, PROT_READ, MAP_SHARED, fd, 0);
  if (data != MAP_FAILED) bytes_ = {static_cast<const std::uint8_t*>(data), size};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<std::uint8_t*>(bytes_.data()), bytes_.size());
}

}  // namespace eaves
