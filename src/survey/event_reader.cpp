#include "survey/event_reader.hpp"

#include <algorithm>
#include <cstring>

#include "base/file.hpp"
#include "survey/event_ring.hpp"

namespace eaves::survey {
namespace {

// The starts of records, as perf_event_open(2) lays them out.
struct Ids {
  std::int32_t pid;
  std::int32_t tid;
};

struct MappingHead {  // the path follows
  Ids ids;
  Address start;
  std::uint64_t size;
  std::uint64_t offset;
};

struct Task {
  std::int32_t pid;
  std::int32_t parent_pid;
  std::int32_t tid;
};

// Removes a T from the start of `words`.
template <typename T>
T take(std::span<const std::uint64_t>& words) {
  T value;
  std::memcpy(&value, words.data(), sizeof value);
  words = words.subspan((sizeof value + 7) / 8);
  return value;
}

// The kernel's order is ax, bx, cx, dx, si, di, bp, sp, ip, r8 and so on.
Registers in_dwarf_order(const Registers& r) {
  return {r[0],  r[3],  r[2],  r[1],  r[4],  r[5],  r[6],  r[7], r[9],
          r[10], r[11], r[12], r[13], r[14], r[15], r[16], r[8]};
}

}  // namespace

std::uint32_t EventReader::Process::number_of(std::int32_t tid) {
  auto place = std::ranges::find(threads, tid);
  if (place == threads.end()) place = std::ranges::find(threads, 0);
  if (place == threads.end()) place = threads.insert(place, 0);
  *place = tid;
  return static_cast<std::uint32_t>(place - threads.begin());
}

void EventReader::read(Words record) {
  const perf_event_header header = header_of(record.front());
  Words body = record.subspan(1);
  switch (header.type) {
    case PERF_RECORD_SAMPLE:
      return add_sample(body,
                        (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL);
    case PERF_RECORD_MMAP: return add_mapping(body);
    case PERF_RECORD_FORK: return add_task(body);
    case PERF_RECORD_EXIT: return end_task(body);
    case PERF_RECORD_LOST:
      samples_.header().totals.lost_samples += static_cast<std::int64_t>(body[1]);
      return;
    case PERF_RECORD_COMM:
      if ((header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) {
        const auto ids = take<Ids>(body);
        processes_[ids.pid] = {.threads = {ids.tid}};
      }
      return;
    default: return;
  }
}

CodeFile& EventReader::file_of(Ref module) {
  if (const auto known = files_.find(module); known != files_.end()) return known->second;
  const SampleStore::Module& record = *samples_.find<SampleStore::Module>(module);
  return files_.try_emplace(module, std::string(record.path()), record.size, record.modified_ns)
      .first->second;
}

void EventReader::add_mapping(Words body) {
  const auto head = take<MappingHead>(body);
  const std::string_view path = reinterpret_cast<const char*>(body.data());
  const bool is_vdso = path == vdso_path;
  Mapping added{head.start + head.size};
  if (is_vdso || (path.starts_with('/') && !path.starts_with("//"))) {
    const Ref module = samples_.module(path.data());
    const auto address =
        module != 0 ? file_of(module).address_of(is_vdso ? 0 : head.offset) : std::nullopt;
    if (address) added = {added.end, module, head.start - *address};
  }

  // perf_event reports no unmapping, so a mapping lasts until another takes its place.
  std::map<Address, Mapping>& mappings = processes_[head.ids.pid].mappings;
  for (const Address edge : {head.start, added.end}) {
    const auto after = mappings.lower_bound(edge);
    if (after == mappings.begin()) continue;
    Mapping& cut = std::prev(after)->second;
    if (cut.end <= edge) continue;
    mappings.emplace(edge, cut);
    cut.end = edge;
  }
  mappings.erase(mappings.lower_bound(head.start), mappings.lower_bound(added.end));
  mappings.emplace(head.start, added);
}

void EventReader::add_task(Words body) {
  const auto task = take<Task>(body);
  const auto parent = processes_.find(task.parent_pid);
  if (parent == processes_.end()) return;
  if (task.pid != task.parent_pid) processes_[task.pid] = {parent->second.mappings};
  processes_[task.pid].number_of(task.tid);
}

void EventReader::end_task(Words body) {
  const auto task = take<Task>(body);
  const auto process = processes_.find(task.pid);
  if (process == processes_.end()) return;
  std::vector<std::int32_t>& threads = process->second.threads;
  std::ranges::replace(threads, task.tid, 0);
  if (std::ranges::count(threads, 0) == std::ssize(threads)) processes_.erase(process);
}

void EventReader::add_sample(Words body, bool in_kernel) {
  const auto head = take<SampleHead>(body);
  const auto process = processes_.find(head.pid);
  Stack stack{};
  if (head.abi == PERF_SAMPLE_REGS_ABI_64 && process != processes_.end()) {
    const Registers registers = in_dwarf_order(take<Registers>(body));
    const auto room = take<std::uint64_t>(body) / 8;
    process_ = &process->second;
    stack_ = body.first(room != 0 ? body[room] / 8 : 0);
    stack_start_ = registers[stack_pointer];
    stack = unwind(*this, registers, frames_);
  }
  // During an exec, the registers are those of a program that is gone.
  if (stack.frames.empty() || (in_kernel && stack.frames.front().module == 0)) {
    if (in_kernel) samples_.header().totals.kernel_ns += EventRing::period_ns;
    return;
  }
  samples_.add(stack,
               {head.pid, process->second.number_of(head.tid), EventRing::period_ns, head.when_ns});
}

Target::Code EventReader::code_at(Address address) {
  const auto after = process_->mappings.upper_bound(address);
  if (after == process_->mappings.begin()) return {};
  const Mapping& mapping = std::prev(after)->second;
  if (address >= mapping.end || mapping.module == 0) return {};
  return {mapping.module, mapping.bias,
          file_of(mapping.module).unwind_entry(address - mapping.bias)};
}

std::optional<std::uint64_t> EventReader::word_at(Address address) {
  const Address offset = address - stack_start_;
  if (offset % 8 != 0 || offset / 8 >= stack_.size()) return std::nullopt;
  return stack_[offset / 8];
}

}  // namespace eaves::survey
