#include "launch/capture_folder.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "base/error.hpp"
#include "base/text.hpp"

namespace eaves::launch {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Hidden, so that `rm -rf "$TMPDIR"/*` in a job's script passes it by.
constexpr std::string_view prefix = ".eaves-capture-";
constexpr const char* link_back = "result";
constexpr const char* link_to_disk = "disk";
constexpr std::uintmax_t roomy_bytes = 1 << 30;
constexpr auto kept_for_result = 7 * 24h;
// An abandoned folder is not removed at once, because its result may only have been moved.
constexpr auto kept_without_result = 1h;
// The guardian of a killed `eaves` holds the lock until the program is dead.
constexpr auto patience = 2s;

// Batch systems often point TMPDIR at a network, so only file systems known to be local pass.
bool is_local(const char* folder) {
  constexpr auto local_types = std::to_array<long>(
      {TMPFS_MAGIC, EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC});
  struct statfs system {};
  return statfs(folder, &system) == 0 &&
         std::ranges::find(local_types, system.f_type) != local_types.end();
}

bool is_in_memory(const char* folder) {
  struct statfs system {};
  return statfs(folder, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

fs::path local_storage() {
  const fs::path chosen = environment_variable("TMPDIR");
  if (is_local(chosen.c_str()) && access(chosen.c_str(), W_OK) == 0) return fs::absolute(chosen);
  std::error_code error;
  const fs::space_info space = fs::space("/dev/shm", error);
  if (!error && space.available >= roomy_bytes && access("/dev/shm", W_OK) == 0) return "/dev/shm";
  return fs::absolute(chosen.empty() ? "/tmp" : chosen);
}

// Nobody else can have made or filled such a folder.
Descriptor open_if_ours(const fs::path& path) {
  if (!path.filename().string().starts_with(prefix)) return Descriptor();
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  const bool is_ours = fstat(folder.get(), &status) == 0 && status.st_uid == geteuid() &&
                       (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
  return is_ours ? std::move(folder) : Descriptor();
}

bool is_held_by_another(const Descriptor& folder) {
  return flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void remove_with_part_on_disk(const fs::path& folder) {
  std::error_code ignored;
  const fs::path on_disk = fs::read_symlink(folder / link_to_disk, ignored);
  if (open_if_ours(on_disk)) fs::remove_all(on_disk, ignored);
  fs::remove_all(folder, ignored);
}

void sweep(const fs::path& storage) {
  std::error_code error;
  for (fs::directory_iterator entry(storage, error), end; entry != end; entry.increment(error)) {
    const Descriptor folder = open_if_ours(entry->path());
    if (!folder || flock(folder.get(), LOCK_EX | LOCK_NB) != 0) continue;
    const fs::file_time_type changed = entry->last_write_time(error);
    if (error) continue;
    const auto age = fs::file_time_type::clock::now() - changed;
    if (age > kept_for_result ||
        (age > kept_without_result && !fs::exists(entry->path() / link_back, error))) {
      remove_with_part_on_disk(entry->path());
    }
  }
}

}  // namespace

std::optional<CaptureFolder> CaptureFolder::create_in(const fs::path& storage) {
  sweep(storage);
  std::string name = storage / fmt::format("{}XXXXXX", prefix);
  if (mkdtemp(name.data()) == nullptr) return std::nullopt;
  CaptureFolder folder;
  folder.path_ = name;
  folder.lock_ = Descriptor(open(name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(folder.lock_.get(), LOCK_EX);
  return folder;
}

std::optional<CaptureFolder> CaptureFolder::create_on_disk_for(const fs::path& owner) {
  constexpr const char* storage = "/var/tmp";
  std::error_code error;
  const fs::space_info space = fs::space(storage, error);
  if (!is_in_memory(owner.c_str()) || !is_local(storage) || is_in_memory(storage) || error ||
      space.available < roomy_bytes)
    return std::nullopt;
  std::optional<CaptureFolder> folder = create_in(storage);
  if (!folder) return std::nullopt;
  fs::create_symlink(owner, folder->path_ / link_back, error);
  fs::create_symlink(folder->path_, owner / link_to_disk, error);
  if (!error) return folder;
  folder->remove();
  return std::nullopt;
}

CaptureFolder CaptureFolder::create(const fs::path& link) {
  const fs::path storage = local_storage();
  std::optional<CaptureFolder> made = create_in(storage);
  if (!made) {
    fail("cannot make a folder for the captures in {}: {}; set TMPDIR to a local folder",
         storage.string(), std::strerror(errno));
  }
  CaptureFolder folder = std::move(*made);
  // On a file system without links the run still works, but cannot be finished by another.
  if (!link.empty() && symlink(folder.path_.c_str(), link.c_str()) == 0) {
    folder.link_ = fs::absolute(link);
    std::error_code ignored;
    fs::create_symlink(folder.link_, folder.path_ / link_back, ignored);
  }
  return folder;
}

CaptureFolder CaptureFolder::take_over(const fs::path& link) {
  std::error_code error;
  CaptureFolder folder;
  folder.link_ = link;
  folder.path_ = fs::read_symlink(link, error);
  const auto check_present = [&] {
    if (fs::exists(folder.path_, error)) return;
    fail("the run was cut short, and its captures in {} are gone or on another machine",
         folder.path_.string());
  };
  check_present();
  folder.lock_ = open_if_ours(folder.path_);
  if (!folder.lock_) {
    fail("the run was cut short, and {} is no capture folder of yours", folder.path_.string());
  }
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (is_held_by_another(folder.lock_)) {
    if (std::chrono::steady_clock::now() > deadline) fail("the program is still running");
    std::this_thread::sleep_for(20ms);
  }
  check_present();
  return folder;
}

CaptureFolder CaptureFolder::visit(const fs::path& link) {
  CaptureFolder folder;
  folder.path_ = fs::read_symlink(link);
  if (!open_if_ours(folder.path_)) fail("{} is no capture folder of yours", folder.path_.string());
  return folder;
}

void CaptureFolder::remove() {
  if (!lock_) return;
  std::error_code ignored;
  // The program may have removed the result, and another run have put its own link there.
  if (fs::read_symlink(link_, ignored) == path_) fs::remove(link_, ignored);
  remove_with_part_on_disk(path_);
  lock_ = Descriptor();
}

}  // namespace eaves::launch
