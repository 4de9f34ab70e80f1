#include "machine/cache_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>
#include "base/text.hpp"

namespace eaves::machine {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_file_bytes = 1 << 20;

// Empty unless the variable holds an absolute path, as the XDG specification asks.
fs::path path_in(const char* variable) {
  const std::string_view value = environment_variable(variable);
  return value.starts_with('/') ? value : "";
}

fs::path proper_folder() {
  if (const fs::path cache = path_in("XDG_CACHE_HOME"); !cache.empty()) return cache / "eaves";
  if (const fs::path home = path_in("HOME"); !home.empty()) return home / ".cache/eaves";
  return {};
}

// Named after the proper folder, so that choosing a new one starts with an empty cache.
fs::path fallback_folder() {
  const fs::path temporary = path_in("TMPDIR");
  return (temporary.empty() ? "/tmp" : temporary) /
         fmt::format("eaves-cache-{}-{:x}", geteuid(), hash_value(proper_folder()));
}

bool is_private(const fs::path& folder) {
  struct stat status {};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

void make_private_folders(const fs::path& folder) {
  fs::path partial;
  for (const fs::path& name : folder) mkdir((partial /= name).c_str(), S_IRWXU);
}

std::vector<fs::path> readable_folders() {
  std::vector<fs::path> folders;
  if (fs::path folder = proper_folder(); !folder.empty()) folders.push_back(std::move(folder));
  if (fs::path folder = fallback_folder(); is_private(folder)) folders.push_back(std::move(folder));
  return folders;
}

// Calls `attempt` with the proper folder and, if it returns false, with the fallback folder.
template <typename Attempt>
void in_writable_folder(const Attempt& attempt) {
  if (const fs::path folder = proper_folder(); !folder.empty()) {
    make_private_folders(folder);
    if (attempt(folder)) return;
  }
  const fs::path folder = fallback_folder();
  mkdir(folder.c_str(), S_IRWXU);
  if (is_private(folder)) attempt(folder);
}

}  // namespace

std::set<std::string> cache_file_names() {
  std::set<std::string> names;
  for (const fs::path& folder : readable_folders()) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
      names.insert(entry->path().filename());
    }
  }
  return names;
}

std::string read_cache_file(const std::string& name) {
  std::string text;
  auto newest = fs::file_time_type::min();
  for (const fs::path& folder : readable_folders()) {
    const fs::path file = folder / name;
    std::error_code error;
    const fs::file_time_type written = fs::last_write_time(file, error);
    // file_size() returns a huge value on an error, which includes anything but a regular file.
    if (written < newest || fs::file_size(file, error) > most_file_bytes) continue;
    if (std::ifstream stream(file); stream) {
      getline(stream, text, '\0');
      newest = written;
    }
  }
  return text;
}

void write_cache_file(const std::string& name, const std::string& text) {
  in_writable_folder([&](const fs::path& folder) {
    std::string temporary = folder / ".new-XXXXXX";
    const Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
    if (!file) return false;
    const bool written = write(file.get(), text.data(), text.size()) == std::ssize(text) &&
                         fsync(file.get()) == 0 &&
                         rename(temporary.c_str(), (folder / name).c_str()) == 0;
    if (!written) unlink(temporary.c_str());
    return written;
  });
}

Descriptor lock_cache(std::chrono::seconds patience) {
  Descriptor lock;
  in_writable_folder([&](const fs::path& folder) {
    lock = Descriptor(open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    return static_cast<bool>(lock);
  });
  // The holder may have been stopped, so this polls where it could block.
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return lock;
}

}  // namespace eaves::machine
