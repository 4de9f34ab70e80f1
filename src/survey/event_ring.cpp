#include "survey/event_ring.hpp"

#include <asm/perf_regs.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <ctime>

namespace eaves::survey {
namespace {

constexpr std::size_t control_bytes = 4096;  // before the ring

// The stack copy is nearly as large as a record can be. A ring that is full of samples then still
// has room for the small records about mappings and threads, whose loss would spoil all later
// samples.
constexpr std::uint32_t stack_bytes = 62 << 10;

// Any user may lock the smaller size for each CPU. A larger ring survives longer delays in reading.
constexpr std::size_t least_ring_bytes = 512 << 10;
constexpr std::size_t most_ring_bytes = 2 << 20;
constexpr std::size_t bytes_for_all_rings = 16 << 20;

perf_event_attr attributes_for(bool with_kernel, std::size_t ring_bytes) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.sample_period = EventRing::period_ns;
  event.sample_type =
      PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  event.sample_regs_user = ((1 << (PERF_REG_X86_IP + 1)) - 1) | 0xff << PERF_REG_X86_R8;
  event.sample_stack_user = stack_bytes;
  event.exclude_kernel = with_kernel ? 0 : 1;
  event.disabled = event.enable_on_exec = event.inherit = 1;
  event.mmap = event.task = event.comm = event.comm_exec = event.sample_id_all = 1;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  event.watermark = 1;
  event.wakeup_watermark = ring_bytes * 3 / 8;
  return event;
}

}  // namespace

perf_event_header header_of(std::uint64_t first_word) {
  return std::bit_cast<perf_event_header>(first_word);
}

std::vector<EventRing> EventRing::open_all(bool with_kernel) {
  const auto cpus = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN));
  std::vector<EventRing> rings = open_all(
      with_kernel,
      std::clamp(std::bit_floor(bytes_for_all_rings / cpus), least_ring_bytes, most_ring_bytes));
  if (!rings.empty()) return rings;
  return open_all(with_kernel, least_ring_bytes);
}

std::vector<EventRing> EventRing::open_all(bool with_kernel, std::size_t ring_bytes) {
  perf_event_attr attributes = attributes_for(with_kernel, ring_bytes);
  std::vector<EventRing> rings;
  for (long cpu = 0, cpus = sysconf(_SC_NPROCESSORS_CONF); cpu < cpus; ++cpu) {
    Descriptor event(static_cast<int>(
        syscall(SYS_perf_event_open, &attributes, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
    if (!event && errno == ENODEV) continue;  // offline
    const std::size_t size = control_bytes + ring_bytes;
    void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
    if (start == MAP_FAILED) return {};
    rings.push_back({std::move(event), {static_cast<std::uint8_t*>(start), size}});
  }
  return rings;
}

EventRing::~EventRing() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

perf_event_mmap_page& EventRing::control() const {
  return *reinterpret_cast<perf_event_mmap_page*>(mapping_.data());
}

const std::uint64_t& EventRing::word(std::size_t index) const {
  const std::size_t offset = (control().data_tail + 8 * index) % (mapping_.size() - control_bytes);
  return *reinterpret_cast<const std::uint64_t*>(&mapping_[control_bytes + offset]);
}

std::optional<std::int64_t> EventRing::next_time() const {
  if (std::atomic_ref(control().data_head).load() == control().data_tail) return std::nullopt;
  const perf_event_header header = header_of(word(0));
  return word(header.type == PERF_RECORD_SAMPLE ? 2 : header.size / 8 - 1);
}

std::span<const std::uint64_t> EventRing::front(std::vector<std::uint64_t>& scratch) const {
  const std::size_t size = header_of(word(0)).size / 8;
  if (&word(size - 1) >= &word(0)) return {&word(0), size};
  const auto* ring = reinterpret_cast<const std::uint64_t*>(&mapping_[control_bytes]);
  scratch.assign(&word(0), ring + (mapping_.size() - control_bytes) / 8);
  scratch.insert(scratch.end(), ring, &word(size - 1) + 1);
  return scratch;
}

void EventRing::pop() {
  std::atomic_ref(control().data_tail).store(control().data_tail + header_of(word(0)).size);
}

}  // namespace eaves::survey
