#include "store/replacement.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "base/error.hpp"
#include "store/file_lock.hpp"

namespace eaves::store {
namespace {

namespace fs = std::filesystem;

// The replacement takes this name once all that is left to do is to move its files.
Folder ready_replacement(const Folder& result) { return Folder(result.path() / "next.ready"); }

FileLock lock_replacing(const Folder& result) {
  return {result.path() / "next.lock", FileLock::IfHeld::wait};
}

void move_entry(const fs::path& from, const fs::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_with_errno("cannot replace " + to.string());
}

void remove_entry(const fs::path& entry) {
  if (unlink(entry.c_str()) != 0 && errno != ENOENT)
    fail_with_errno("cannot remove " + entry.string());
}

void move_ready_files(const Folder& result) {
  const Folder ready = ready_replacement(result);
  for (const fs::path& entry : ready.own_entries())
    move_entry(entry, result.path() / entry.filename());
  rmdir(ready.path().c_str());
}

// A link that merely has the name must not lead us to another folder's files.
bool is_present(const Folder& folder) {
  std::error_code ignored;
  return fs::is_directory(fs::symlink_status(folder.path(), ignored));
}

}  // namespace

Folder working_folder(const Folder& result, const DropCaptures& drop_captures) {
  resume_replacing(result);
  Folder next = result.replacement();
  if (is_present(next)) {
    drop_captures(next);
    for (const fs::path& entry : next.own_entries()) remove_entry(entry);
    rmdir(next.path().c_str());
  }
  if (!result.holds_result()) return result;
  if (mkdir(next.path().c_str(), 0777) != 0 && !is_present(next))
    fail_with_errno("cannot create " + next.path().string());
  return next;
}

void replace_result(const Folder& result, const DropCaptures& drop_captures) {
  const FileLock lock = lock_replacing(result);
  const Folder next = result.replacement();
  if (!is_present(next)) return;
  drop_captures(result);
  for (const fs::path& entry : result.own_entries())
    if (!fs::exists(next.path() / entry.filename())) remove_entry(entry);
  move_entry(next.path(), ready_replacement(result).path());
  move_ready_files(result);
}

void resume_replacing(const Folder& result) {
  if (!is_present(ready_replacement(result))) return;
  const FileLock lock = lock_replacing(result);
  move_ready_files(result);
}

}  // namespace eaves::store
