#include "engine/clients/memory_tracing/stalls/shared_lines.hpp"

#include <algorithm>
#include <utility>

#include "base/index.hpp"

namespace eaves::engine {

// Where two lines compete for a place, here and in the published table, that with more rounds
// stays.
void SharingSearch::note(const Point& point, Address address) {
  const memory::Line line = address / memory::line_bytes;
  Used& used = used_[(line ^ line >> 10) % used_.size()];
  if (used.line != line) {
    if (used.read.rounds > 2 || used.written.rounds > 2) return;
    used = {line, &point};
  }
  const std::uint64_t mask = point.mask << address % memory::line_bytes;
  if (point.writes) used.point = &point;
  (point.writes ? used.written : used.read).add(mask);
}

void SharingSearch::count_transfers(const Used& used, const PublishedLines::Entry& entry) {
  const auto of_other = [&](const PublishedLines::Use& use) {
    const bool is_recent = use.buffer > (buffers_[2] != 0 ? buffers_[2] : buffers_[1]);
    return is_recent && use.thread != thread_ ? use : PublishedLines::Use{};
  };
  const PublishedLines::Use read = of_other(entry.read);
  const PublishedLines::Use written = of_other(entry.written);
  const std::uint32_t transfers =
      std::max(std::min(std::max(used.read.rounds, used.written.rounds), written.rounds),
               std::min(used.written.rounds, read.rounds));
  const bool is_true = ((used.read.bytes | used.written.bytes) & written.bytes) != 0 ||
                       (used.written.bytes & read.bytes) != 0;
  capture::PointStalls& stalls = cells_.of(*used.point).stalls;
  (is_true ? stalls.true_transfers : stalls.false_transfers) += transfers;
}

void SharingSearch::publish(const Used& used, PublishedLines::Entry& entry) const {
  if (entry.line != used.line) {
    const auto outweighs = [&](const PublishedLines::Use& use) {
      return use.buffer > buffers_[2] &&
             use.rounds > std::max(used.read.rounds, used.written.rounds);
    };
    if (outweighs(entry.read) || outweighs(entry.written)) return;
    entry = {used.line};
  }
  for (const auto& [own, use] :
       {std::pair(used.read, &entry.read), std::pair(used.written, &entry.written)})
    if (own.rounds != 0) *use = {own.bytes, buffers_[0], own.rounds, thread_};
}

void SharingSearch::follow(TraceWords trace) {
  buffers_ = {++published_.buffers, buffers_[0], buffers_[1]};
  // A buffer counts only if another thread has published one meanwhile.
  const bool has_company = buffers_[1] != 0 && buffers_[0] != buffers_[1] + 1;
  for_each_record(trace, [&](const TracedBlock& traced_block, const std::uint64_t* words) {
    if (has_company) ++cells_.of(traced_block).searched;
    for (const Point& point : traced_block.points) {
      if (!point.skips_strides)
        for_each_address(point, words, [&](Address address) { note(point, address); });
      words += point.words;
    }
  });
  for (Used& used : used_) {
    if (used.point == nullptr) continue;
    PublishedLines::Entry& entry =
        published_.entries[hash_of(used.line) % published_.entries.size()];
    if (has_company && entry.line == used.line) count_transfers(used, entry);
    publish(used, entry);
    used = {};
  }
}

}  // namespace eaves::engine
