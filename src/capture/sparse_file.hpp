// Reads a sparse file without touching its holes, which on tmpfs would fill them with memory.
#pragma once

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <span>
#include <vector>

#include "base/file.hpp"

namespace eaves::capture {

class SparseFile {
 public:
  // A file that cannot be read is all holes.
  explicit SparseFile(const std::filesystem::path& path);

  [[nodiscard]] bool has_data_at(std::uint64_t offset) const {
    return offset / page_bytes < filled_.size() && filled_[offset / page_bytes];
  }
  // The aligned 64-bit number at `offset`.
  [[nodiscard]] std::int64_t number_at(std::uint64_t offset) const {
    std::int64_t number = 0;
    if (has_data_at(offset))
      std::memcpy(&number, &mapped_.bytes()[offset - offset % sizeof number], sizeof number);
    return number;
  }
  // From `offset` up to the next hole.
  [[nodiscard]] std::span<const std::uint8_t> head(std::size_t offset = 0) const;

 private:
  static constexpr std::uint64_t page_bytes = 4096;

  explicit SparseFile(const Descriptor& file);
  static std::vector<bool> filled_pages(int fd);

  std::vector<bool> filled_;  // by page
  MappedFile mapped_;
};

}  // namespace eaves::capture
