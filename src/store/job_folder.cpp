#include "store/job_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <fstream>
#include <thread>

#include "base/error.hpp"
#include "base/file.hpp"

namespace eaves::store {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Clearing an old result of thousands of ranks takes a while on a parallel file system.
constexpr auto patience = 120s;

// A lock in the form of a file that only one rank can create. flock() does not reach across nodes
// on every file system.
class Turn {
 public:
  explicit Turn(fs::path path) : path_(std::move(path)) {
    const Descriptor file(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file && errno != EEXIST) fail_with_errno("cannot create " + path_.string());
    is_ours_ = static_cast<bool>(file);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (is_ours_) unlink(path_.c_str());
  }

  explicit operator bool() const { return is_ours_; }

 private:
  fs::path path_;
  bool is_ours_;
};

// Returns what `find` finds, which one rank has to `make` first.
template <typename Find, typename Make>
Folder agree(const fs::path& lock, Find find, Make make) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (auto pause = 1ms;; pause = std::min(2 * pause, 200ms)) {
    if (std::optional<Folder> found = find()) return *found;
    if (const Turn turn(lock); turn) {
      std::optional<Folder> found = find();
      return found ? *found : make();
    }
    if (std::chrono::steady_clock::now() > deadline)
      fail("another rank has held {} for too long; remove it if that job is gone", lock.string());
    std::this_thread::sleep_for(pause);
  }
}

// Readers ignore the mark until its line is complete, so they never see half of one.
void mark(const Folder& folder, const JobMark& job) {
  std::ofstream file(folder.job_mark());
  file << job.id << ' ' << job.size << '\n';
  if (!file.flush()) fail_with_errno("cannot write the result " + folder.path().string());
}

// A rank that has already written to the folder is running a second program, or has met an older
// job with the same id. The folder does not await it.
bool awaits(const Folder& folder, const JobMark& job, std::uint32_t rank) {
  const std::optional<JobMark> found = job_in(folder);
  return found && found->id == job.id && !fs::exists(folder.file(rank)) &&
         !fs::is_symlink(folder.pending_link(rank));
}

}  // namespace

std::optional<JobMark> job_in(const Folder& folder) {
  constexpr std::uint32_t most_ranks = 1 << 24;
  std::error_code ignored;
  if (!fs::is_regular_file(folder.job_mark(), ignored)) return {};
  std::ifstream file(folder.job_mark());
  JobMark job;
  if (file >> job.id >> job.size && !file.eof() && job.size <= most_ranks) return job;
  return {};
}

Folder join_folder(const fs::path& path, const JobMark& job, std::uint32_t rank, bool force,
                   const DropCaptures& drop_captures) {
  // The folder is opened as if forced, since only the mark tells whether its result is this job's.
  const Folder folder = Folder::create(path, true);
  const auto find = [&]() -> std::optional<Folder> {
    for (const Folder& place : {folder.replacement(), folder})
      if (awaits(place, job, rank)) return place;
    return std::nullopt;
  };
  return agree(folder.job_lock(), find, [&] {
    folder.check_not_running();
    Folder::create(path, force);
    Folder working = working_folder(folder, drop_captures);
    mark(working, job);
    return working;
  });
}

Folder join_folder_for(std::string_view program, const JobMark& job, std::uint32_t rank) {
  const auto find_oldest = [&] {
    std::optional<Folder> oldest;
    fs::file_time_type marked = fs::file_time_type::max();
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(".", error)) {
      const Folder folder(entry.path().filename());
      if (folder.path().extension() != ".eaves" || !awaits(folder, job, rank)) continue;
      const fs::file_time_type time = fs::last_write_time(folder.job_mark(), error);
      if (time < marked) std::tie(oldest, marked) = std::pair(folder, time);
    }
    return oldest;
  };
  return agree(fmt::format(".eaves-{}.lock", job.id), find_oldest, [&] {
    Folder folder = Folder::create_for(program);
    mark(folder, job);
    return folder;
  });
}

bool leave_as_last(const Folder& folder, const JobMark& job) {
  return job.size != 0 && folder.stored_ranks().size() >= job.size &&
         folder.pending_ranks().empty() && unlink(folder.job_mark().c_str()) == 0;
}

}  // namespace eaves::store
