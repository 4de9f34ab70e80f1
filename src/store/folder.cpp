#include "store/folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <functional>
#include <optional>
#include <thread>

#include "base/error.hpp"
#include "base/file.hpp"
#include "store/file_lock.hpp"
#include "store/result_file.hpp"

namespace eaves::store {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view folder_suffix = ".eaves";
constexpr std::string_view rank_prefix = "rank-";
constexpr std::string_view file_suffix = ".sqlite";
constexpr std::string_view events_suffix = ".events";
constexpr std::string_view link_suffix = ".pending";
constexpr std::string_view snapshot_suffix = ".snapshot";
constexpr std::string_view lock_suffix = ".lock";
constexpr std::string_view mark_name = "job.pending";
constexpr std::size_t longest_stem = 200;  // leaves room for a number within NAME_MAX

std::string entry_name(std::uint32_t rank, std::string_view suffix) {
  return fmt::format("{}{}{}", rank_prefix, rank, suffix);
}

std::optional<std::uint32_t> rank_in(std::string_view name, std::string_view suffix) {
  if (!name.starts_with(rank_prefix)) return {};
  std::uint32_t rank = 0;
  std::from_chars(name.data() + rank_prefix.size(), name.data() + name.size(), rank);
  if (name != entry_name(rank, suffix)) return {};
  return rank;
}

bool is_rank_entry(const fs::path& entry) {
  const std::string name = entry.filename();
  const auto is_profile = [&](std::string_view suffix) {
    return rank_in(name, suffix) || rank_in(name, std::string(suffix).append(unfinished_suffix));
  };
  return is_profile(file_suffix) || is_profile(snapshot_suffix) || rank_in(name, link_suffix) ||
         name == mark_name;
}

bool is_run_lock(const fs::path& entry) {
  return rank_in(entry.filename().native(), lock_suffix).has_value();
}

// Empty for a folder that cannot be listed.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code ignored;
  return {fs::directory_iterator(folder, ignored), fs::directory_iterator()};
}

bool make_folder(const fs::path& path) {
  if (mkdir(path.c_str(), 0777) == 0) return true;
  if (errno != EEXIST) fail_with_errno("cannot create the result " + path.string());
  return false;
}

}  // namespace

Folder Folder::create(const fs::path& path, bool force) {
  Folder folder(path);
  if (make_folder(path)) return folder;

  // The folder is listed only once, since other ranks may change it between two listings.
  std::error_code unlisted;
  const std::vector<fs::path> entries(fs::directory_iterator(path, unlisted), {});
  const bool is_result = std::ranges::any_of(entries, is_rank_entry);
  const bool is_free = std::ranges::all_of(entries, is_run_lock) ||
                       std::ranges::count(entries, folder.job_lock()) != 0;
  if (unlisted || (!is_result && !is_free)) {
    fail("{} exists and is not a result, so it will not be replaced; choose another name with -o",
         path.string());
  }
  if (is_result && !force) {
    fail("{} already exists; choose another name with -o, or replace it with --force",
         path.string());
  }
  if (access(path.c_str(), W_OK | X_OK) != 0) {
    fail_with_errno("cannot write the result " + path.string());
  }
  return folder;
}

Folder Folder::create_for(std::string_view program) {
  std::string stem = fs::path(program).filename().string().substr(0, longest_stem);
  // A name that starts with one of these would be hidden, or taken for an option.
  stem.erase(0, stem.find_first_not_of(".-"));
  if (stem.empty()) stem = "result";
  for (int number = 1;; ++number) {
    const std::string counter = number == 1 ? "" : fmt::format("-{}", number);
    const fs::path path = fmt::format("{}{}{}", stem, counter, folder_suffix);
    if (make_folder(path)) return Folder(path);
  }
}

Folder Folder::open(const fs::path& path) {
  for (const Folder& folder : {Folder(path), Folder(path.string().append(folder_suffix))})
    if (folder.holds_result() || !folder.running_ranks().empty()) return folder;
  if (access(path.c_str(), R_OK) != 0) fail_with_errno("cannot read the result " + path.string());
  fail("{} is not a result; a result is a folder that `eaves run` made", path.string());
}

Folder Folder::newest() {
  std::optional<std::pair<std::int64_t, fs::path>> newest;
  for (const fs::path& entry : entries_of(".")) {
    const Folder folder(entry.filename());
    if (entry.extension() != folder_suffix && access(folder.file(0).c_str(), F_OK) != 0) continue;
    std::vector<fs::path> files = folder.rank_entries();
    for (const std::uint32_t rank : folder.running_ranks()) files.push_back(folder.run_lock(rank));
    for (const fs::path& file : files) {
      struct stat status {};
      if (lstat(file.c_str(), &status) != 0) continue;
      const std::pair candidate{modified_ns(status), folder.path()};
      if (!newest || candidate > *newest) newest = candidate;
    }
  }
  if (!newest) fail("there is no result here; name one, or make one with `eaves run -- PROGRAM`");
  return Folder(newest->second);
}

fs::path Folder::file(std::uint32_t rank) const { return path_ / entry_name(rank, file_suffix); }

fs::path Folder::events(std::uint32_t rank) const {
  return path_ / entry_name(rank, events_suffix);
}

void Folder::write_events(std::uint32_t rank, std::string_view bytes) const {
  const fs::path path = events(rank);
  unlink(path.c_str());
  if (bytes.empty()) return;
  std::ofstream file(path, std::ios::binary | std::ios::trunc);
  if ((file << bytes).flush()) return;
  const int error = errno;
  unlink(path.c_str());
  errno = error;
  fail_with_errno("cannot write " + path.string());
}

fs::path Folder::pending_link(std::uint32_t rank) const {
  return path_ / entry_name(rank, link_suffix);
}

fs::path Folder::snapshot(std::uint32_t rank) const {
  return path_ / entry_name(rank, snapshot_suffix);
}

fs::path Folder::page() const { return path_ / "report.html"; }

fs::path Folder::job_mark() const { return path_ / mark_name; }

fs::path Folder::job_lock() const { return path_ / "job.lock"; }

fs::path Folder::run_lock(std::uint32_t rank) const {
  return path_ / entry_name(rank, lock_suffix);
}

Folder Folder::replacement() const { return Folder(path_ / "next.pending"); }

std::vector<std::uint32_t> Folder::stored_ranks() const { return ranks_with(file_suffix); }

std::vector<std::uint32_t> Folder::pending_ranks() const { return ranks_with(link_suffix); }

std::vector<std::uint32_t> Folder::snapshot_ranks() const { return ranks_with(snapshot_suffix); }

std::vector<std::uint32_t> Folder::running_ranks(std::chrono::milliseconds patience) const {
  std::vector<std::uint32_t> ranks = ranks_with(lock_suffix);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (;; std::this_thread::sleep_for(patience / 30)) {
    std::erase_if(ranks, [&](std::uint32_t rank) { return !FileLock::is_held(run_lock(rank)); });
    if (ranks.empty() || std::chrono::steady_clock::now() >= deadline) break;
  }
  return ranks;
}

void Folder::remove_snapshot(std::uint32_t rank) const {
  unlink(snapshot(rank).c_str());
  unlink(snapshot(rank).concat(unfinished_suffix).c_str());
}

void Folder::remove_stale_locks() const {
  for (const std::uint32_t rank : ranks_with(lock_suffix)) {
    // A rank without a link may be just about to lock its file.
    std::error_code ignored;
    if (!fs::is_symlink(pending_link(rank), ignored) &&
        !fs::is_symlink(replacement().pending_link(rank), ignored))
      continue;
    try {
      // Only its holder may remove a lock.
      const FileLock taken(run_lock(rank), FileLock::IfHeld::give_up);
    } catch (const Error&) {
      // The result is another user's, or is read-only.
    }
  }
}

void Folder::check_not_running() const {
  if (!running_ranks().empty()) refuse_as_running();
}

void Folder::refuse_as_running() const {
  fail(
      "{} is the result of a run that is still running, which even --force does not replace; "
      "wait for it, or choose another name with -o",
      path_.string());
}

std::vector<fs::path> Folder::own_entries() const {
  std::vector<fs::path> entries = entries_of(path_);
  std::erase_if(entries, [&](const fs::path& entry) {
    return !is_rank_entry(entry) && !rank_in(entry.filename().native(), events_suffix) &&
           entry != page();
  });
  return entries;
}

std::vector<std::uint32_t> Folder::ranks_with(std::string_view suffix) const {
  std::vector<std::uint32_t> ranks;
  for (const fs::path& entry : entries_of(path_)) {
    if (const auto rank = rank_in(entry.filename().native(), suffix)) ranks.push_back(*rank);
  }
  std::ranges::sort(ranks);
  return ranks;
}

std::vector<fs::path> Folder::rank_entries() const {
  std::vector<fs::path> entries = entries_of(path_);
  std::erase_if(entries, std::not_fn(is_rank_entry));
  return entries;
}

}  // namespace eaves::store
