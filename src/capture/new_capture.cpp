#include "capture/new_capture.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace eaves::capture {
namespace {

Descriptor with_length(Descriptor file, std::uint64_t length) {
  constexpr std::uint64_t page = 4096;
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  length = std::min<std::uint64_t>(length, limit.rlim_cur / page * page);
  const bool is_ready = file && fchmod(file.get(), S_IRUSR | S_IWUSR) == 0 &&
                        ftruncate(file.get(), static_cast<off_t>(length)) == 0;
  return is_ready ? std::move(file) : Descriptor();
}

}  // namespace

Descriptor create_capture(const std::string& path, std::uint64_t length) {
  return with_length(Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)),
                     length);
}

Descriptor create_unnamed_capture(std::uint64_t length) {
  return with_length(Descriptor(memfd_create("eaves-capture", MFD_CLOEXEC)), length);
}

}  // namespace eaves::capture
