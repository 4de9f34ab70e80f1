#include "binary/kept_files.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/statfs.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <tuple>

#include "base/file.hpp"

namespace eaves::binary {
namespace {

// Captures need descriptors too, so modules get only a part of them.
constexpr rlim_t most_files = 256;
constexpr rlim_t descriptors_per_file = 16;

using Version = std::tuple<std::string, std::uint64_t, std::int64_t>;

Version version_of(const std::string& path, const struct stat& status) {
  return {path, status.st_size, modified_ns(status)};
}

bool leaves_hidden_files(const Descriptor& file) {
  constexpr long fuse = 0x65735546;  // FUSE_SUPER_MAGIC, which old headers lack
  struct statfs system {};
  return fstatfs(file.get(), &system) != 0 || system.f_type == NFS_SUPER_MAGIC ||
         system.f_type == fuse;
}

struct KeptFiles {
  std::mutex mutex;
  std::map<Version, Descriptor> descriptors;
};

KeptFiles& kept_files() {
  static KeptFiles files;
  return files;
}

Descriptor open_version(const Version& version) {
  KeptFiles& kept = kept_files();
  const std::scoped_lock lock(kept.mutex);
  const auto found = kept.descriptors.find(version);
  return found != kept.descriptors.end()
             ? Descriptor(fcntl(found->second.get(), F_DUPFD_CLOEXEC, 0))
             : open_regular_file(std::get<std::string>(version));
}

}  // namespace

void keep_file(const std::string& path, bool is_in_use) {
  Descriptor descriptor = open_regular_file(path);
  struct stat status {};
  rlimit limit{};
  if (fstat(descriptor.get(), &status) != 0 || getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  KeptFiles& kept = kept_files();
  const std::scoped_lock lock(kept.mutex);
  if (kept.descriptors.size() < std::min(most_files, limit.rlim_cur / descriptors_per_file) &&
      (is_in_use || !leaves_hidden_files(descriptor))) {
    kept.descriptors.try_emplace(version_of(path, status), std::move(descriptor));
  }
}

std::optional<ElfFile> open_as_mapped(const std::string& path, std::uint64_t size,
                                      std::int64_t modified_ns) {
  if (path == vdso_path) return ElfFile::open_vdso();
  const Version version{path, size, modified_ns};
  std::optional<ElfFile> file = ElfFile::open(path, open_version(version));
  // Even a kept file may have been overwritten in place.
  if (file && version_of(path, file->status()) != version) file.reset();
  return file;
}

}  // namespace eaves::binary
