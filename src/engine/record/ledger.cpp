#include "engine/record/ledger.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/file.hpp"

namespace eaves::engine {
namespace {

// A longer file would earn the program a SIGXFSZ.
Address longest_file() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return align_down(limit.rlim_cur);
}

// The program may have used up its descriptors. One more is allowed for a moment then.
Descriptor create(const std::string& path) {
  const auto attempt = [&] {
    return Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  };
  Descriptor file = attempt();
  if (rlimit limit{}; !file && errno == EMFILE && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    const rlimit widest{limit.rlim_max, limit.rlim_max};
    setrlimit(RLIMIT_NOFILE, &widest);
    file = attempt();
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  return file;
}

}  // namespace

bool Ledger::open(const std::string& path, Range room, Address file_offset, Address bytes) {
  mapped_ = {room.begin, room.begin + align_up(bytes)};
  limit_ = room.end;
  const Descriptor file = create(path);
  const auto length = static_cast<off_t>(std::min(file_offset + room.size(), longest_file()));
  if (file && fchmod(file.get(), 0600) == 0 && ftruncate(file.get(), length) == 0 &&
      !failed(system_call(SYS_mmap, mapped_.begin, mapped_.size(), read_write,
                          MAP_SHARED | MAP_FIXED_NOREPLACE, file.get(), file_offset))) {
    flock(file.get(), LOCK_EX);
    return true;
  }
  map_private(mapped_);
  return false;
}

bool Ledger::grow_to(Address bytes) {
  if (bytes <= mapped_.size()) return true;
  const Range added{mapped_.end, align_up(mapped_.begin + bytes + bytes / 4, 16 * page_bytes)};
  if (added.end > limit_) give_up("the program ran more different code than Eaves can record");
  const Address last_page = added.begin - page_bytes;
  const bool grew =
      !failed(system_call(SYS_mremap, last_page, page_bytes, added.end - last_page, 0));
  if (!grew) map_private(added);
  mapped_.end = added.end;  // last, because another thread may read whatever holds() admits
  return grew;
}

void Ledger::close() {
  unmap(mapped_);
  mapped_ = {};
}

void Ledger::replace_page(Address address) {
  system_call(SYS_mmap, align_down(address), page_bytes, read_write,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

void Ledger::map_private(Range range) {
  if (!map_fresh(range, read_write))
    give_up("there is no memory left for counters; raise 'ulimit -v' if it is set");
}

}  // namespace eaves::engine
