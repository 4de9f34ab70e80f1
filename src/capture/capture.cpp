#include "capture/capture.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <set>

#include "base/error.hpp"
#include "base/file.hpp"
#include "capture/format.hpp"
#include "capture/legend.hpp"
#include "capture/sparse_file.hpp"
#include "capture/watched.hpp"

namespace eaves::capture {
namespace {

namespace fs = std::filesystem;
using Bytes = std::span<const std::uint8_t>;

// What a Capture keeps alive.
struct Source {
  std::vector<SparseFile> journals;
  Legend legend;
  std::vector<format::CellRecord> cells;
};

// A journal lies in the program's address space, where a wild store can reach it: trust no index.
class JournalReader {
 public:
  JournalReader(Capture& capture, Source& source) : capture_(capture), source_(source) {}

  // Reads the first `limit` bytes of a journal, after those that it inherits.
  format::Header read(const fs::path& path, std::uint64_t limit) {
    Bytes bytes = source_.journals.emplace_back(path).head();
    if (bytes.empty()) return {.counts_lost = true};
    const std::size_t size = bytes.size();
    auto header = take<format::Header>(bytes);
    header.parent_file.back() = '\0';
    if (header.inherited_size != 0) {
      const fs::path parent = path.parent_path() / fs::path(header.parent_file.data()).filename();
      check(parent < path);
      read(parent, header.inherited_size);
      capture_.notes.clear();
    }
    const std::uint64_t end = std::min(limit, header.size);
    check(end >= sizeof header && end <= size);
    for (bytes = bytes.first(end - sizeof header); !bytes.empty();) {
      const auto head = take<format::RecordHead>(bytes);
      check(head.size <= bytes.size());
      read_record(head.type, bytes.first(head.size));
      bytes = bytes.subspan(head.size);
    }
    return header;
  }

 private:
  static void check(bool sound) {
    if (!sound) fail("the record of what the program ran is damaged");
  }

  template <typename T>
  static T take(Bytes& bytes) {
    check(bytes.size() >= sizeof(T));
    T value;
    std::memcpy(&value, bytes.data(), sizeof value);
    bytes = bytes.subspan(sizeof value);
    return value;
  }

  template <typename T>
  static T& row(std::vector<T>& table, std::uint32_t index) {
    check(index < table.size());
    return table[index];
  }

  void check(const format::Meaning& meaning) const {
    const std::size_t contexts = capture_.contexts.size();
    check(meaning.kind == format::Meaning::Kind::nothing ||
          (meaning.context.index < contexts && meaning.source.index < contexts));
  }

  void read_network(Bytes bytes) {
    Legend::Network network{take<format::NetworkRecord>(bytes).nodes, {}};
    check(network.nodes <= bytes.size());
    while (!bytes.empty()) {
      const format::Arc& arc = network.arcs.emplace_back(take<format::Arc>(bytes));
      check(arc.from < network.nodes && arc.to < network.nodes);
      check(arc.meaning);
    }
    source_.legend.networks.push_back(std::move(network));
  }

  void read_record(format::Type type, Bytes bytes) {
    using namespace format;
    Legend& legend = source_.legend;
    const auto text = [&] { return std::string(bytes.begin(), bytes.end()); };
    switch (type) {
      case Type::program:
        take<ProgramRecord>(bytes);
        capture_.program = text();
        return;
      case Type::note:
        if (!take<NoteRecord>(bytes).withdrawn) capture_.notes.push_back(text());
        return;
      case Type::module: {
        const auto module = take<ModuleRecord>(bytes);
        capture_.modules.add({text(), module.bias, module.size, module.modified_ns});
        return;
      }
      case Type::routine: {
        const auto routine = take<RoutineRecord>(bytes);
        check(!routine.module || routine.module.index < capture_.modules.size());
        capture_.routines.add({routine.module, routine.entry, routine.bounded, {}});
        legend.runs.emplace_back();
        legend.slots.emplace_back();
        return;
      }
      case Type::run: {
        const auto run = take<RunRecord>(bytes);
        row(legend.runs, run.routine.index).push_back({run.address, bytes});
        return;
      }
      case Type::context: {
        const Context context = take<ContextRecord>(bytes).context;
        check(context.routine.index < capture_.routines.size() &&
              (!context.parent || context.parent.index < capture_.contexts.size()));
        const ContextId id = capture_.contexts.add(context);
        if (context.origin == Origin::own || legend.own.contains(context.parent))
          legend.own.insert(id);
        legend.routine_of.add(context.routine);
        return;
      }
      case Type::zone: {
        const auto zone = take<ZoneRecord>(bytes);
        capture_.zones[zone.root] = {zone.paused, text()};
        return;
      }
      case Type::slot: {
        const auto slot = take<SlotRecord>(bytes);
        row(legend.slots, slot.routine.index).push_back(slot);
        return;
      }
      case Type::page:
        legend.pages.push_back(take<PageRecord>(bytes));
        return check(legend.pages.back().context.index < capture_.contexts.size());
      case Type::tally: return check(legend.tallies.emplace_back(take<TallyRecord>(bytes)).meaning);
      case Type::mpi_routine: {
        const auto record = take<MpiRoutineRecord>(bytes);
        Routine& routine = row(capture_.routines, record.routine.index);
        routine.is_mpi_callback = routine.is_mpi_callback || bytes.empty();
        if (bytes.empty()) return;
        routine.mpi_name = text();
        routine.mpi_module = record.module;
        return check(record.module.index < capture_.modules.size());
      }
      case Type::traffic:
        legend.traffic.push_back(take<TrafficRecord>(bytes));
        return check(legend.traffic.back().context.index < capture_.contexts.size());
      case Type::watch:
        capture_.watched_all = take<WatchRecord>(bytes).exact;
        capture_.caches = text();
        return;
      case Type::cell:
        source_.cells.push_back(take<CellRecord>(bytes));
        return check(source_.cells.back().context.index < capture_.contexts.size());
      case Type::network: return read_network(bytes);
      case Type::leak: {
        const auto leak = take<LeakRecord>(bytes);
        Legend::Network& network = row(legend.networks, leak.network);
        check(leak.node < network.nodes);
        network.arcs.push_back({{}, leak.node, 0, leak.counter});
        return;
      }
    }
    check(false);
  }

  Capture& capture_;
  Source& source_;
};

// Where a thread was stopped and never went on, the rest of its run becomes a run.
void complete_runs(Legend& legend) {
  for (std::vector<Run>& runs : legend.runs) std::ranges::sort(runs, {}, &Run::address);
  for (const format::TallyRecord& tally : legend.tallies) {
    const format::Meaning& meaning = tally.meaning;
    if (meaning.kind != format::Meaning::Kind::transfer || meaning.from != 0) continue;
    std::vector<Run>& runs = legend.runs[legend.routine_of[meaning.context]];
    const Run* whole = run_holding(runs, meaning.to);
    if (whole == nullptr || whole->address == meaning.to) continue;
    const Run rest{meaning.to, whole->bytes.subspan(meaning.to - whole->address)};
    runs.insert(std::ranges::upper_bound(runs, meaning.to, {}, &Run::address), rest);
  }
}

// Unlike kill(), this is not fooled by a zombie.
bool is_running(std::int32_t pid) {
  const Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  pollfd ended{process.get(), POLLIN, 0};
  return process && poll(&ended, 1, 0) == 0;
}

}  // namespace

Capture read_capture(const fs::path& path) {
  Capture capture;
  const auto source = std::make_shared<Source>();
  const format::Header header = JournalReader(capture, *source).read(path, UINT64_MAX);
  complete_runs(source->legend);
  for (const RoutineId id : capture.routines.ids())
    capture.routines[id].runs = source->legend.runs[id];

  capture.pid = header.pid;
  capture.start_ns = header.start_ns;
  capture.ending = header.ending;
  capture.counts_lost = header.counts_lost;
  if (header.counts_lost)
    capture.notes.push_back(
        fmt::format("Some counts are missing: they could not be written in {}. It is full, or the "
                    "program changed its user or its root.",
                    path.parent_path().parent_path().string()));
  capture.threads = header.threads;
  capture.counts_of = [source,
                       stem = fs::path(path).replace_extension().string()](std::uint32_t thread) {
    return source->legend.read_thread(stem, thread);
  };
  std::erase_if(source->cells, [&](const format::CellRecord& cell) {
    return source->legend.own.contains(cell.context);
  });
  if (!capture.caches.empty())
    capture.watched_of = [source, stem = fs::path(path).replace_extension()](std::uint32_t thread) {
      return read_watched(source->cells, format::watched_path(stem, thread));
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

// The engine locks its journal, and the lock lasts as long as its mapping of the file. During an
// exec there is none, and the last journal of the process says that it was replaced.
std::vector<std::int32_t> live_processes(const fs::path& folder) {
  std::set<std::int32_t> live;
  std::set<std::int32_t> replaced;
  std::set<fs::path> seen;
  // A process that ended meanwhile may have left a new one.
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
