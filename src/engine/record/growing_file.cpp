#include "engine/record/growing_file.hpp"

#include <sys/file.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>

#include "capture/new_capture.hpp"
#include "engine/core/descriptors.hpp"
#include "engine/core/own_memory.hpp"

namespace eaves::engine {
namespace {

capture::ServerKey file_server;

// Asks `eaves` for the file, or else creates it directly. The server cannot be reached from another
// network namespace, or once the main process has ended.
Descriptor create(const std::string& path, Address length) {
  Descriptor file = capture::request_capture(file_server, path.substr(path.rfind('/') + 1), length);
  return file || errno == EMFILE ? std::move(file) : capture::create_capture(path, length);
}

}  // namespace

void GrowingFile::use_server(const capture::ServerKey& key) { file_server = key; }

bool GrowingFile::open(const std::string& path, Range room, Address file_offset, Address bytes) {
  mapped_ = {room.begin, room.begin + align_up(bytes)};
  limit_ = room.end;
  const bool is_mapped = with_spare_descriptors([&] {
    const Descriptor file = create(path, file_offset + room.size());
    if (!file) return false;
    flock(file.get(), LOCK_EX);
    errno = ENOMEM;
    return map_own({SYS_mmap,
                    {mapped_.begin, mapped_.size(), read_write, MAP_SHARED | MAP_FIXED_NOREPLACE,
                     word(file.get()), file_offset}},
                   mapped_.size(), Sharing::shared);
  });
  if (!is_mapped) map_private(mapped_);
  return is_mapped;
}

bool GrowingFile::grow_to(Address bytes) {
  if (bytes <= mapped_.size()) return true;
  const Address end = mapped_.begin + bytes;
  if (end > limit_) give_up("the program ran more different code than Eaves can record");
  const Range added{mapped_.end, std::min(align_up(end + bytes / 4, 16 * page_bytes), limit_)};
  const Address last_page = added.begin - page_bytes;
  const bool grew = map_own({SYS_mremap, {last_page, page_bytes, added.end - last_page, 0}},
                            added.size(), Sharing::shared);
  if (!grew) map_private(added);
  mapped_.end = added.end;  // last, because another thread may read whatever holds() admits
  return grew;
}

void GrowingFile::close() {
  unmap_own(mapped_, Sharing::shared);
  mapped_ = {};
}

void GrowingFile::replace_page(Address address) {
  system_call(SYS_mmap, align_down(address), page_bytes, read_write,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void GrowingFile::map_private(Range range) {
  if (!map_fresh(range, read_write))
    give_up("there is no memory left for counters; raise 'ulimit -v' if it is set");
}

}  // namespace eaves::engine
