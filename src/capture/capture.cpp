#include "capture/capture.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <set>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process_status.hpp"
#include "capture/event_file.hpp"
#include "capture/format.hpp"
#include "capture/journal_reader.hpp"
#include "capture/memory_trace.hpp"

namespace eaves::capture {
namespace {

namespace fs = std::filesystem;

// Unlike kill(), this is not fooled by a zombie. A process whose first thread has ended looks like
// one, but has further threads.
bool is_running(std::int32_t pid) {
  const std::optional<ProcessStatus> status = ProcessStatus::of(pid);
  return status && (!status->is_zombie || status->threads > 1);
}

}  // namespace

Time& Time::operator+=(const Time& other) {
  cpu_ns += other.cpu_ns;
  wait_ns += other.wait_ns;
  samples += other.samples;
  if (other.first_ns != 0 && (first_ns == 0 || other.first_ns < first_ns))
    first_ns = other.first_ns;
  last_ns = std::max(last_ns, other.last_ns);
  probes += other.probes;
  kernel += other.kernel;
  return *this;
}

Capture read_capture(const fs::path& path) {
  Capture capture;
  const auto source = std::make_shared<Source>();
  const format::Header header = read_journal(path, capture, *source);
  capture.pid = header.pid;
  capture.start_ns = header.start_ns;
  capture.ending = header.ending;
  capture.counts_lost = header.counts_lost;
  if (header.counts_lost)
    capture.notes.push_back(
        fmt::format("Some counts are missing: they could not be written in {}. It is full, or the "
                    "program cut itself off from both that folder and Eaves.",
                    path.parent_path().parent_path().string()));
  capture.threads = header.threads;
  const std::string stem = fs::path(path).replace_extension();
  capture.counts_of = [source, stem](std::uint32_t thread) {
    return source->counter_map.read_thread(stem, thread);
  };
  capture.events_of = [stem, contexts = capture.contexts.size()](std::uint32_t thread,
                                                                 std::int64_t end) {
    return read_events(format::events_path(stem, thread), contexts, end);
  };
  std::erase_if(source->cells, [&](const format::CellRecord& cell) {
    return source->counter_map.own.contains(cell.context);
  });
  if (!capture.caches.empty())
    capture.memory_trace_of = [source, stem](std::uint32_t thread) {
      return read_memory_trace(source->cells, format::memory_trace_path(stem, thread));
    };
  return capture;
}

std::vector<fs::path> journals_in(const fs::path& folder) {
  std::vector<fs::path> journals;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder))
    if (entry.path().extension() == format::journal_extension) journals.push_back(entry.path());
  std::ranges::sort(journals);  // a name starts with the time
  return journals;
}

std::optional<MpiWorld> mpi_world_in(const fs::path& folder) {
  std::optional<MpiWorld> found;
  for (const fs::path& journal : journals_in(folder)) {
    format::Header header{};
    if (pread(open_regular_file(journal).get(), &header, sizeof header, 0) != sizeof header)
      continue;
    const MpiWorld& world = header.mpi_world;
    if (world.rank < 0 || world.rank >= world.size) continue;
    if (found && *found != world) return std::nullopt;
    found = world;
  }
  return found;
}

// The engine holds a lock on its journal for as long as it has the file mapped. During an exec no
// lock is held, but the process's last journal then says that its image was replaced.
std::vector<std::int32_t> live_processes(const fs::path& folder) {
  std::set<std::int32_t> live;
  std::set<std::int32_t> replaced;
  std::set<fs::path> seen;
  // A process that ended during the scan may have started another one.
  for (bool grew = true; grew && live.empty();) {
    grew = false;
    for (const fs::path& journal : journals_in(folder)) {
      if (seen.contains(journal)) continue;
      const Descriptor file(open(journal.c_str(), O_RDONLY | O_CLOEXEC));
      const bool is_locked = flock(file.get(), LOCK_SH | LOCK_NB) != 0;
      format::Header header{};
      if (pread(file.get(), &header, sizeof header, 0) != sizeof header || header.pid <= 0)
        continue;
      grew = seen.insert(journal).second;
      if (is_locked) live.insert(header.pid);
      replaced.erase(header.pid);
      if (header.ending == Ending::replaced) replaced.insert(header.pid);
    }
    std::ranges::copy_if(replaced, std::inserter(live, live.end()), is_running);
  }
  return {live.begin(), live.end()};
}

}  // namespace eaves::capture
