#include "store/job_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <fstream>
#include <sstream>
#include <thread>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"

namespace eaves::store {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Clearing an old result of thousands of ranks takes a while on a parallel file system.
constexpr auto patience = 120s;
// A launcher kills all ranks when one fails, so another job's lock has most likely lost its holder.
constexpr auto patience_with_other_job = 3s;

// A lock in the form of a file that only one rank can create, and that names its job. flock() does
// not reach across nodes on every file system.
class Turn {
 public:
  Turn(fs::path path, const JobMark& job) : path_(std::move(path)) {
    const Descriptor file(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file && errno != EEXIST) fail_with_errno("cannot create " + path_.string());
    is_ours_ = static_cast<bool>(file);
    if (is_ours_) std::ofstream(path_) << job.id;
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

// Whether an answer may come from the node's cache. Only a rank that has the Turn asks the server.
enum class Ask : std::uint8_t { cache, server };

// These two make the node forget that an entry was absent, by trying to create it.
void look_up_file(const fs::path& path, Ask ask) {
  if (ask == Ask::cache) return;
  const Descriptor file(
      open(path.c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666));
  struct stat status {};
  if (fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
    unlink(path.c_str());
}

void look_up_folder(const fs::path& path, Ask ask) {
  if (ask == Ask::server && mkdir(path.c_str(), 0777) == 0) rmdir(path.c_str());
}

// Only one rank at a time may do this, or it could remove the lock that another has just taken.
void remove_other_jobs_lock(const fs::path& lock, const JobMark& job) {
  if (const Turn turn(fs::path(lock).concat('.' + job.id), job); turn && file_text(lock) != job.id)
    unlink(lock.c_str());
}

// Returns what `find` finds, which one rank has to `make` first.
template <typename Find, typename Make>
Folder agree(const fs::path& lock, const JobMark& job, Find find, Make make) {
  const auto start = std::chrono::steady_clock::now();
  auto last_with_own_job = start;
  for (auto pause = 1ms;; pause = std::min(2 * pause, 200ms)) {
    if (std::optional<Folder> found = find(Ask::cache)) return *found;
    if (const Turn turn(lock, job); turn) {
      std::optional<Folder> found = find(Ask::server);
      return found ? *found : make();
    }
    const auto now = std::chrono::steady_clock::now();
    if (now - start > patience)
      fail("another rank has held {} for too long; remove it if that job is gone", lock.string());
    if (file_text(lock) == job.id) last_with_own_job = now;
    if (now - last_with_own_job > patience_with_other_job) {
      remove_other_jobs_lock(lock, job);
      last_with_own_job = now;
    }
    std::this_thread::sleep_for(pause);
  }
}

// Readers ignore the mark until its line is complete, so they never see half of one.
void mark(const Folder& folder, const JobMark& job) {
  std::ofstream file(folder.job_mark());
  file << job.id << ' ' << job.size << '\n';
  file.close();
  if (!file) fail_with_errno("cannot write the result " + folder.path().string());
}

bool is_marked(const Folder& folder, const JobMark& job, Ask ask) {
  look_up_folder(folder.path(), ask);
  look_up_file(folder.job_mark(), ask);
  const std::optional<JobMark> found = job_in(folder);
  return found && found->id == job.id;
}

// A rank that has already written to the folder is running a second program, or has met an older
// job with the same id. The folder does not await it.
std::optional<Folder> first_awaiting(const std::vector<Folder>& folders, const JobMark& job,
                                     std::uint32_t rank, Ask ask) {
  const auto found = std::ranges::find_if(folders, [&](const Folder& folder) {
    return is_marked(folder, job, ask) && !fs::exists(folder.file(rank)) &&
           !fs::is_symlink(folder.pending_link(rank));
  });
  return found == folders.end() ? std::nullopt : std::optional(*found);
}

// A hidden file that names the folders that a job has made beside it, oldest first. It exists while
// one of them awaits a rank.
class FolderList {
 public:
  FolderList(fs::path parent, const JobMark& job)
      : parent_(std::move(parent)), path_(parent_ / fmt::format(".eaves-{}.job", job.id)) {}

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] fs::path lock() const { return fs::path(path_).replace_extension(".lock"); }

  [[nodiscard]] std::vector<Folder> read(Ask ask) const {
    look_up_file(path_, ask);
    std::vector<Folder> folders;
    for (const std::string& name : split(file_text(path_), '\0'))
      folders.emplace_back(parent_ / fs::path(name).filename());
    return folders;
  }

  void add(const Folder& folder) const {
    std::ofstream file(path_, std::ios::app);
    file << folder.path().native() << '\0';
    file.close();
    if (!file) fail_with_errno("cannot write " + path_.string());
  }

 private:
  fs::path parent_;
  fs::path path_;
};

std::size_t arrived_ranks(const Folder& folder) {
  std::vector<std::uint32_t> ranks = folder.pending_ranks();
  std::ranges::copy(folder.stored_ranks(), std::back_inserter(ranks));
  std::ranges::sort(ranks);
  return std::unique(ranks.begin(), ranks.end()) - ranks.begin();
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
  const auto find = [&](Ask ask) {
    return first_awaiting({folder.replacement(), folder}, job, rank, ask);
  };
  return agree(folder.job_lock(), job, find, [&] {
    folder.check_not_running();
    Folder::create(path, force);
    Folder working = working_folder(folder, drop_captures);
    mark(working, job);
    return working;
  });
}

Folder join_folder_for(std::string_view program, const JobMark& job, std::uint32_t rank) {
  const FolderList list({}, job);
  const auto find = [&](Ask ask) { return first_awaiting(list.read(ask), job, rank, ask); };
  return agree(list.lock(), job, find, [&] {
    Folder folder = Folder::create_for(program);
    mark(folder, job);
    list.add(folder);
    return folder;
  });
}

bool leave_as_last(const Folder& folder, const JobMark& job, bool all_have_arrived) {
  // The links are listed first, since a rank stores its file before it removes its link.
  const bool is_last =
      folder.pending_ranks().empty() &&
      (all_have_arrived || (job.size != 0 && folder.stored_ranks().size() >= job.size)) &&
      unlink(folder.job_mark().c_str()) == 0;
  if (is_last) drop_folder_list(folder, job);
  return is_last;
}

void drop_folder_list(const Folder& folder, const JobMark& job) {
  const FolderList list(folder.path().parent_path(), job);
  if (access(list.path().c_str(), W_OK) != 0) return;
  const auto awaits_ranks = [&](const Folder& listed) {
    return is_marked(listed, job, Ask::server) &&
           (job.size == 0 || arrived_ranks(listed) < job.size);
  };
  try {
    // A rank that has the Turn is starting another program, and its folder will come here in turn.
    if (const Turn turn(list.lock(), job);
        turn && std::ranges::none_of(list.read(Ask::server), awaits_ranks))
      unlink(list.path().c_str());
  } catch (const Error&) {
    // The list lies in a folder that we cannot change.
  }
}

}  // namespace eaves::store
