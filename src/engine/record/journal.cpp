#include "engine/record/journal.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace eaves::engine {

Journal::Journal(std::string folder, Range room) : folder_(std::move(folder)), room_(room) {}

void Journal::open() {
  const std::int64_t start_ns = now_ns(CLOCK_MONOTONIC);
  const auto pid = static_cast<std::int32_t>(system_call(SYS_getpid));
  name_ = fmt::format("{:020}-{}", start_ns, pid);
  size_ = sizeof(format::Header);
  frozen_ = !file_.open(stem() + format::journal_extension, room_, 0, 64 * page_bytes);
  header() = {.size = size_, .start_ns = start_ns, .pid = pid};
}

void Journal::fork(const format::Header& parent) {
  const std::string parent_file = name_ + format::journal_extension;
  const bool was_frozen = frozen_;
  // A second mapping holds the lock on the parent's journal until the child has locked its own, so
  // that `eaves` never takes the child to have ended.
  const std::int64_t held = system_call(SYS_mremap, room_.begin, 0, page_bytes, MREMAP_MAYMOVE);
  file_.close();
  open();
  if (!failed(held)) {
    // If the child could not open a journal, only the parent's can report the loss.
    if (frozen_) pointer_to<format::Header>(held)->counts_lost = true;
    system_call(SYS_munmap, held, page_bytes);
  }
  header().inherited_size = parent.size;
  parent_file.copy(header().parent_file.data(), header().parent_file.size() - 1);
  if (was_frozen) {
    freeze();
    report_loss();
  }
}

format::NoteRecord& Journal::note(std::string_view sentence) {
  return *static_cast<format::NoteRecord*>(add(format::NoteRecord{}, std::span(sentence)));
}

void* Journal::append(format::Type type, std::span<const std::byte> record,
                      std::span<const std::byte> tail) {
  const std::size_t size = record.size() + tail.size();
  if (format::RecordHead{type, static_cast<std::uint32_t>(size)}.size != size) {
    freeze();
    report_loss();
  }
  std::byte* body = begin_record(type, size);
  std::ranges::copy(tail, std::ranges::copy(record, body).out);
  end_record();
  return body;
}

void Journal::grow(Address bytes) {
  if (file_.grow_to(size_ + bytes)) return;
  freeze();
  report_loss();
}

}  // namespace eaves::engine
