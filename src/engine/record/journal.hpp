// Writes this process image's journal (capture/format.hpp), under the engine's lock.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "capture/format.hpp"
#include "engine/record/ledger.hpp"

namespace eaves::engine {

namespace format = capture::format;
using format::Counter;

class Journal {
 public:
  Journal(std::string folder, Range room);

  void open();
  // In a forked child: leaves the parent's journal for one that continues it. `parent` is its
  // header from before the fork, since the parent goes on writing.
  void fork(const format::Header& parent);

  // Returns where the record was put.
  template <typename Record, typename Item = char>
  void* add(const Record& record, std::span<const Item> tail = {}) {
    return append(Record::type, std::as_bytes(std::span(&record, 1)), std::as_bytes(tail));
  }
  // A sentence for the user.
  format::NoteRecord& note(std::string_view sentence);

  [[nodiscard]] format::Header& header() const { return *pointer_to<format::Header>(room_.begin); }
  [[nodiscard]] std::string stem() const { return folder_ + '/' + name_; }
  [[nodiscard]] bool holds(Address address) const { return ledger_.holds(address); }

  // Safe in a signal handler.
  void report_loss() const { header().counts_lost = true; }
  // A page of the journal is lost, so readers must stop before it.
  void freeze() { frozen_ = true; }

 private:
  void* append(format::Type type, std::span<const std::byte> record,
               std::span<const std::byte> tail);

  std::string folder_;
  std::string name_;
  Range room_;
  Ledger ledger_;
  Address size_ = 0;
  volatile bool frozen_ = false;
};

}  // namespace eaves::engine
