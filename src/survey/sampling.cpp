#include "survey/sampling.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <queue>

#include "base/error.hpp"
#include "base/meanwhile.hpp"
#include "survey/event_reader.hpp"

namespace eaves::survey {
namespace {

namespace fs = std::filesystem;

// The rings are read at least this often, so that a program's files are seen before it replaces
// them.
constexpr int longest_sleep_ms = 100;

std::pair<std::int64_t, std::int64_t> children_user_and_system_ns() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto ns = [](timeval time) { return (time.tv_sec * 1'000'000 + time.tv_usec) * 1000; };
  return {ns(usage.ru_utime), ns(usage.ru_stime)};
}

// Whatever led to a record was written before it, though perhaps on another CPU. So it is safe to
// read all that is older than the moment at which we began to look.
void drain(std::vector<EventRing>& rings, EventReader& reader,
           std::vector<std::uint64_t>& scratch) {
  const std::int64_t now_ns =
      std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  using Waiting = std::pair<std::int64_t, EventRing*>;
  std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> queue;
  const auto enqueue = [&](EventRing& ring) {
    if (const auto time = ring.next_time(); time && *time <= now_ns) queue.emplace(*time, &ring);
  };
  for (EventRing& ring : rings) enqueue(ring);
  while (!queue.empty()) {
    EventRing& ring = *queue.top().second;
    queue.pop();
    reader.read(ring.front(scratch));
    ring.pop();
    enqueue(ring);
  }
}

// The dynamic linker, run as a program, asks for no other. Unlike a static PIE, it defines
// versions.
bool is_static(const std::string& path) {
  const std::optional<binary::ElfFile> file = binary::ElfFile::open(path);
  if (!file || file->section_of_type(SHT_GNU_verdef) != nullptr) return false;
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file->handle(), i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_INTERP) return false;
  }
  return true;
}

// LD_PRELOAD has no way to quote its separators, so a folder that has one goes by our descriptor.
std::string preloadable(const fs::path& library) {
  if (library.native().find_first_of(" :") == std::string::npos) return library;
  static const Descriptor folder(open(library.parent_path().c_str(), O_PATH | O_CLOEXEC));
  return fmt::format("/proc/{}/fd/{}/{}", getpid(), folder.get(), library.filename().string());
}

void set_variable(std::vector<std::string>& variables, const std::string& name,
                  const std::string& value, bool appends) {
  const auto known = std::ranges::find_if(
      variables, [&](const std::string& variable) { return variable.starts_with(name + '='); });
  if (known == variables.end()) return variables.push_back(name + '=' + value);
  *known = (appends ? *known + ':' : name + '=') + value;
}

}  // namespace

void check_can_sample(const capture::Executable& program) {
  if (!is_static(program.elf) || !EventRing::open_all(false).empty()) return;
  fail(
      "cannot survey {}: perf_event is denied here, and a static program cannot preload the "
      "sampler; use `eaves run`, which times it too",
      program.name);
}

Sampling::Sampling(fs::path path, const capture::Executable& program,
                   const std::function<std::string()>& find_sampler)
    : path_(std::move(path)), stop_(eventfd(0, EFD_CLOEXEC)) {
  create_sample_store();
  // The executable comes first, and then a script that it interprets.
  samples_.module(fs::canonical(program.elf).c_str());
  samples_.module(fs::canonical(program.name).c_str());

  SampleStore::Totals& totals = samples_.header().totals;
  rings_ = EventRing::open_all(true);
  if (rings_.empty()) {
    rings_ = EventRing::open_all(false);
    totals.hides_kernel = !rings_.empty();
  }
  if (rings_.empty()) {
    totals.is_preloaded = true;
    preloaded_ = preloadable(find_sampler());
  }
  std::tie(user_ns_, system_ns_) = children_user_and_system_ns();
}

Sampling::~Sampling() {
  stop_reading();
  if (reader_.valid()) reader_.wait();
  samples_.unmap();
}

void Sampling::create_sample_store() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const auto size = static_cast<off_t>(std::min<rlim_t>(limit.rlim_cur, SampleStore::max_bytes));
  file_ = Descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  const bool is_allowed = size > static_cast<off_t>(2 * sizeof(SampleStore::Header));
  if (!is_allowed) errno = EFBIG;
  if (is_allowed && file_ && ftruncate(file_.get(), size) == 0 &&
      (errno = posix_fallocate(file_.get(), 0, sizeof(SampleStore::Header))) == 0) {
    samples_ = SampleStore::map(file_.get());
  }
  if (!samples_) fail_with_errno(fmt::format("cannot make {}", path_.string()));
}

std::vector<std::string> Sampling::environment(std::vector<std::string> variables) const {
  if (preloaded_.empty()) return variables;
  set_variable(variables, "LD_PRELOAD", preloaded_, true);
  set_variable(variables, sample_store_variable, path_, false);
  return variables;
}

// Where no thread can be had, the rings are read once, at the end.
void Sampling::begin() {
  if (rings_.empty()) return;
  reader_ = meanwhile([this] { read_events(); });
}

void Sampling::read_events() {
  std::vector<pollfd> watched{{stop_.get(), POLLIN, 0}};
  for (const EventRing& ring : rings_) watched.push_back({ring.descriptor(), POLLIN, 0});
  EventReader reader(samples_);
  std::vector<std::uint64_t> scratch;
  while (watched.front().revents == 0) {
    poll(watched.data(), watched.size(), longest_sleep_ms);
    drain(rings_, reader, scratch);
  }
  samples_.header().totals.was_outlived = reader.has_live_processes();
}

void Sampling::stop_reading() { eventfd_write(stop_.get(), 1); }

void Sampling::end() {
  stop_reading();
  if (reader_.valid()) reader_.get();
  rings_.clear();

  SampleStore::Totals& totals = samples_.header().totals;
  const auto [user_ns, system_ns] = children_user_and_system_ns();
  totals.cpu_ns = user_ns - user_ns_ + system_ns - system_ns_;
  if (totals.hides_kernel) totals.kernel_ns = system_ns - system_ns_;
  if (totals.is_preloaded) totals.was_outlived = flock(file_.get(), LOCK_EX | LOCK_NB) != 0;
}

}  // namespace eaves::survey
