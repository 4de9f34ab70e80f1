// A file that exists, and is locked, for as long as its owner is at work. It is a POSIX record
// lock: that reaches across the nodes of a network file system, is not inherited by children, and
// ends with its process, so a file that a killed owner left behind does no harm.
#pragma once

#include <cstdint>
#include <filesystem>

#include "base/file.hpp"

namespace eaves::store {

class FileLock {
 public:
  enum class IfHeld : std::uint8_t { give_up, wait };

  // On a file system without locks, everybody gets the lock.
  FileLock(std::filesystem::path path, IfHeld if_held);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  explicit operator bool() const { return static_cast<bool>(file_); }

  // The owner must not ask this: closing any descriptor of the file would end its lock.
  static bool is_held(const std::filesystem::path& path);

 private:
  [[nodiscard]] bool is_in_place() const;

  std::filesystem::path path_;
  Descriptor file_;
};

}  // namespace eaves::store
