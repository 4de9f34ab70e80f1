#include "launch/spilling.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <cerrno>
#include <cstdio>

namespace eaves::launch {
namespace {

// The latest files stay in memory, so that most runs never touch the disk. That is about 25 MB.
constexpr std::size_t files_kept_in_memory = 192;

// Copies all but the holes.
bool copy_data(int from, int to) {
  off_t end = 0;
  for (off_t at = 0; (at = lseek(from, end, SEEK_DATA)) >= 0;) {
    end = lseek(from, at, SEEK_HOLE);
    if (lseek(to, at, SEEK_SET) != at) return false;
    while (at < end)
      if (sendfile(to, from, &at, end - at) <= 0) return false;
  }
  return errno == ENXIO;
}

// The engine locks a file as soon as it has it, and for as long as it has it mapped. A file that is
// still empty may be on its way there.
bool is_finished(const Descriptor& file) {
  if (lseek(file.get(), 0, SEEK_DATA) < 0 || flock(file.get(), LOCK_SH | LOCK_NB) != 0)
    return false;
  flock(file.get(), LOCK_UN);
  return true;
}

}  // namespace

void Spilling::spill_some(std::span<HeldFile> files) {
  if (has_failed_ || next_ + 2 * files_kept_in_memory > files.size()) return;
  if (!folder_)
    folder_ = CaptureFolder::create_on_disk_for(files.back().first.parent_path().parent_path());
  has_failed_ = !folder_;
  while (next_ + files_kept_in_memory < files.size()) running_.push_back(next_++);
  std::erase_if(running_, [&](std::size_t index) {
    if (has_failed_ || files[index].first.parent_path() != files.back().first.parent_path())
      return true;
    if (!is_finished(files[index].second)) return false;
    has_failed_ = !move(files[index]);
    return true;
  });
}

bool Spilling::move(HeldFile& file) {
  const std::filesystem::path copy = folder_->path() / file.first.filename();
  const std::string link = file.first.string() + ".link";
  Descriptor moved(open(copy.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!moved || !copy_data(file.second.get(), moved.get()) ||
      symlink(copy.c_str(), link.c_str()) != 0 || rename(link.c_str(), file.first.c_str()) != 0)
    return false;
  file.second = std::move(moved);
  return true;
}

}  // namespace eaves::launch
