// Owners of a file descriptor and of a read-only mapping of a whole file.
#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace eaves {

// What the kernel gives as the path of the vDSO, which has no file.
inline constexpr std::string_view vdso_path = "[vdso]";

class Descriptor {
 public:
  // Takes what open(2) returned, which may be -1.
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return fd_ >= 0; }
  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_;
};

// For reading. Holds nothing unless `path` is a regular file, so that a pipe cannot block us.
Descriptor open_regular_file(const std::string& path);

// The file's modification time, counted from 1970.
inline std::int64_t modified_ns(const struct stat& status) {
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

class MappedFile {
 public:
  // Holds no bytes if `fd` cannot be mapped. The descriptor may be closed afterwards.
  explicit MappedFile(int fd, std::size_t max_bytes = SIZE_MAX);
  MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  MappedFile& operator=(MappedFile&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MappedFile();

  [[nodiscard]] std::span<const std::uint8_t> bytes() const { return bytes_; }

 private:
  std::span<const std::uint8_t> bytes_;
};

}  // namespace eaves
