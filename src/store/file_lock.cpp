#include "store/file_lock.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"

namespace eaves::store {

FileLock::FileLock(std::filesystem::path path, IfHeld if_held) : path_(std::move(path)) {
  const struct flock whole_file { .l_type = F_WRLCK };
  // The last owner may have removed the file after we opened it.
  while (!is_in_place()) {
    file_ = Descriptor(
        open(path_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666));
    if (!file_) fail_with_errno("cannot create " + path_.string());
    if (fcntl(file_.get(), if_held == IfHeld::wait ? F_SETLKW : F_SETLK, &whole_file) != 0 &&
        (errno == EAGAIN || errno == EACCES)) {
      file_ = Descriptor();
      return;
    }
  }
}

FileLock::~FileLock() {
  if (is_in_place()) unlink(path_.c_str());
}

bool FileLock::is_in_place() const {
  struct stat opened {};
  struct stat named {};
  return file_ && fstat(file_.get(), &opened) == 0 && stat(path_.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

bool FileLock::is_held(const std::filesystem::path& path) {
  struct flock found {
    .l_type = F_RDLCK
  };
  return fcntl(open_regular_file(path).get(), F_GETLK, &found) == 0 && found.l_type != F_UNLCK;
}

}  // namespace eaves::store
