#include "capture/sparse_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace eaves::capture {

SparseFile::SparseFile(const std::filesystem::path& path)
    : SparseFile(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC))) {}

SparseFile::SparseFile(const Descriptor& file)
    : filled_(filled_pages(file.get())), mapped_(file.get(), filled_.size() * page_bytes) {
  filled_.resize(mapped_.bytes().size() / page_bytes);
}

std::vector<bool> SparseFile::filled_pages(int fd) {
  std::vector<bool> filled;
  off_t end = 0;
  for (off_t begin = 0; (begin = lseek(fd, end, SEEK_DATA)) >= 0;) {
    end = lseek(fd, begin, SEEK_HOLE);
    filled.resize(begin / page_bytes, false);
    filled.resize((end + page_bytes - 1) / page_bytes, true);
  }
  return filled;
}

std::span<const std::uint8_t> SparseFile::head(std::size_t offset) const {
  if (offset >= mapped_.bytes().size()) return {};
  const auto first = filled_.begin() + static_cast<std::ptrdiff_t>(offset / page_bytes);
  const std::size_t end = (std::find(first, filled_.end(), false) - filled_.begin()) * page_bytes;
  return mapped_.bytes().subspan(offset, std::max(end, offset) - offset);
}

}  // namespace eaves::capture
