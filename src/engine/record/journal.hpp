// Writes the journal of this process image: the append-only file that describes modules, routines,
// contexts and the meaning of each counter (capture/format.hpp). Callers hold the engine's lock.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "capture/format.hpp"
#include "engine/record/growing_file.hpp"

namespace eaves::engine {

namespace format = capture::format;
using format::Counter;

class Journal {
 public:
  Journal(std::string folder, Range room);

  void open();
  // Switches a forked child to a new journal that continues its parent's. `parent` is a copy of the
  // header from before the fork, since the parent goes on writing.
  void fork(const format::Header& parent);

  // Whether `bytes` can be added without growing the file, as the fast path requires.
  [[nodiscard]] bool has_room(Address bytes) const { return size_ + bytes <= file_.size(); }

  template <typename Record>
  void add(const Record& record) {
    __builtin_memcpy(begin_record(Record::type, sizeof record), &record, sizeof record);
    end_record();
  }
  // Adds a record of variable length, and returns its address in the journal.
  template <typename Record, typename Item>
  void* add(const Record& record, std::span<const Item> tail) {
    return append(Record::type, std::as_bytes(std::span(&record, 1)), std::as_bytes(tail));
  }
  // Adds a sentence that the report shows to the user.
  format::NoteRecord& note(std::string_view sentence);

  [[nodiscard]] format::Header& header() const { return *pointer_to<format::Header>(room_.begin); }
  [[nodiscard]] std::string stem() const { return folder_ + '/' + name_; }
  [[nodiscard]] bool holds(Address address) const { return file_.holds(address); }

  // Safe in a signal handler.
  void report_loss() const { header().counts_lost = true; }
  // Stops publishing records. Once a page of the journal is lost, readers must stop before it.
  void freeze() { frozen_ = true; }

 private:
  void* append(format::Type type, std::span<const std::byte> record,
               std::span<const std::byte> tail);
  void grow(Address bytes);

  std::byte* begin_record(format::Type type, std::size_t size) {
    const format::RecordHead head{type, static_cast<std::uint32_t>(size)};
    if (!has_room(sizeof head + size)) grow(sizeof head + size);
    auto* start = pointer_to<std::byte>(room_.begin + size_);
    __builtin_memcpy(start, &head, sizeof head);
    size_ += sizeof head + size;
    return start + sizeof head;
  }
  void end_record() {
    std::atomic_signal_fence(std::memory_order_seq_cst);  // a bus error freezes the journal
    if (!frozen_) header().size = size_;
  }

  std::string folder_;
  std::string name_;
  Range room_;
  GrowingFile file_;
  Address size_ = 0;
  volatile bool frozen_ = false;
};

}  // namespace eaves::engine
