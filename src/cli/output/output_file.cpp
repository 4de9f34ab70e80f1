#include "cli/output/output_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <memory>
#include <optional>
#include <random>

#include "base/error.hpp"
#include "base/file.hpp"

namespace eaves::cli {
namespace {

namespace fs = std::filesystem;

using Bytes = std::span<const std::uint8_t>;
using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// The file is rendered in memory first, so the disk is touched only for a moment.
MappedFile render_in_memory(const std::function<void(std::FILE*)>& render) {
  const Stream out(fdopen(memfd_create("eaves-output", MFD_CLOEXEC), "w"), std::fclose);
  if (out) render(out.get());
  if (!out || std::fflush(out.get()) != 0) fail_with_errno("cannot write the output");
  MappedFile rendering(fileno(out.get()));
  if (rendering.bytes().empty() && lseek(fileno(out.get()), 0, SEEK_END) != 0)
    fail("there is not enough memory for the output");
  return rendering;
}

// Returns false and sets errno on failure. A network file system may tell of a full disk only when
// a descriptor is closed.
bool write_all(const Descriptor& file, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0) return false;
    bytes = bytes.subspan(written);
  }
  return close(fcntl(file.get(), F_DUPFD_CLOEXEC, 0)) == 0;
}

// Ctrl-C and the like take effect once the file is whole.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// The regular file that `path` leads to, which need not exist. A link in /proc stands for an open
// descriptor, and not for the name that it shows.
std::optional<fs::path> regular_target(fs::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int links = 0; fs::is_symlink(path, error); ++links) {
    const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
    struct statfs system {};
    if (links == most_links ||
        (statfs(folder.c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC))
      return std::nullopt;
    path = folder / fs::read_symlink(path);
  }
  const fs::file_type type = fs::status(path, error).type();
  if (type != fs::file_type::regular && type != fs::file_type::not_found) return std::nullopt;
  return path;
}

// Writes a new file beside `target`, and renames it. Returns 0 or an errno.
int replace_file(const fs::path& target, const struct stat* old, Bytes rendering) {
  const fs::path unfinished =
      target.parent_path() / fmt::format(".eaves-{:08x}.part", std::random_device()());
  const Descriptor file(open(unfinished.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                             old != nullptr ? 0600 : 0666));
  if (!file) return errno;
  const bool is_like_old = old == nullptr || (fchown(file.get(), old->st_uid, old->st_gid) == 0 &&
                                              fchmod(file.get(), old->st_mode & ACCESSPERMS) == 0);
  if (is_like_old && write_all(file, rendering) && rename(unfinished.c_str(), target.c_str()) == 0)
    return 0;
  const int error = errno;
  unlink(unfinished.c_str());
  return error;
}

// Reserves the space before it changes a byte. Returns 0 or an errno.
int overwrite_file(const Descriptor& file, off_t old_size, Bytes rendering) {
  const auto size = static_cast<off_t>(rendering.size());
  if (const off_t growth = size - old_size; growth > 0) {
    if (const int error = posix_fallocate(file.get(), old_size, growth); error != 0)
      return ftruncate(file.get(), old_size) == 0 ? error : errno;
  }
  return write_all(file, rendering) && ftruncate(file.get(), size) == 0 ? 0 : errno;
}

// Returns 0 or an errno.
int store_rendering(const std::string& path, const fs::path& target, Bytes rendering) {
  const DeferredSignals deferred;
  // Opening by the user's own path leaves it to the kernel which links may be followed.
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file) return errno == ENOENT ? replace_file(target, nullptr, rendering) : errno;
  struct stat old {};
  fstat(file.get(), &old);
  // A new file would lack the old one's other names and its access list.
  if (old.st_nlink == 1 && fgetxattr(file.get(), "system.posix_acl_access", nullptr, 0) <= 0) {
    const int error = replace_file(target, &old, rendering);
    if (error == 0 || error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO)
      return error;
    // The folder or the owner is not ours, or the file is a mount point.
  }
  return overwrite_file(file, old.st_size, rendering);
}

}  // namespace

void write_output_file(const std::string& path, const std::function<void(std::FILE*)>& render) {
  if (path.ends_with(".sqlite")) fail("{} is named like a result, so no report goes there", path);
  if (const std::optional<fs::path> target = regular_target(path)) {
    std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on file size is an error like a full disk
    const MappedFile rendering = render_in_memory(render);
    errno = store_rendering(path, *target, rendering.bytes());
    if (errno != 0) fail_with_errno("cannot write " + path);
    return;
  }
  const Stream out(std::fopen(path.c_str(), "ae"), std::fclose);
  if (!out) fail_with_errno("cannot write " + path);
  render(out.get());
}

}  // namespace eaves::cli
