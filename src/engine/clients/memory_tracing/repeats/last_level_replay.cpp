#include "engine/clients/memory_tracing/repeats/last_level_replay.hpp"

#include <utility>

#include "engine/clients/memory_tracing/traced_block.hpp"

namespace eaves::engine {

void LastLevelReplay::clear() {
  uses_.clear();
  parts_.clear();
  replayed_parts_ = replayed_uses_ = 0;
}

void LastLevelReplay::begin_part() {
  // An access may span two lines, and each may displace a dirty one. Only long copies exceed this.
  constexpr std::size_t most_uses = 4 * trace_buffer::bytes / sizeof(std::uint64_t);
  if (uses_.capacity() - uses_.size() < most_uses || parts_.size() == parts_.capacity()) {
    const Locked locked(lock_);
    uses_.reserve(2 * (uses_.size() + most_uses));
    parts_.reserve(2 * (parts_.size() + 1));
  }
  caches_.log_last_level(&uses_);
}

bool LastLevelReplay::end_part(std::size_t position) {
  caches_.log_last_level(nullptr);
  if (uses_.size() != (parts_.empty() ? 0 : parts_.back().uses))
    parts_.push_back({position, uses_.size()});
  if (uses_.size() < uses_.capacity()) return true;
  const Locked locked(lock_);
  uses_.reserve(2 * uses_.size());
  return false;
}

void LastLevelReplay::advance(std::uint64_t periods, std::size_t position) {
  if (parts_.empty()) return;
  for (; periods != 0; --periods) {
    advance_to(parts_.back().end);
    replayed_parts_ = replayed_uses_ = 0;
  }
  advance_to(position);
}

void LastLevelReplay::advance_to(std::size_t position) {
  for (; replayed_parts_ < parts_.size() && parts_[replayed_parts_].end <= position;
       ++replayed_parts_) {
    for (; replayed_uses_ < parts_[replayed_parts_].uses; ++replayed_uses_)
      caches_.replay(uses_[replayed_uses_]);
  }
}

void LastLevelReplay::rewind() {
  caches_.ignore_last_level_uses(std::exchange(replayed_uses_, 0));
  replayed_parts_ = 0;
}

}  // namespace eaves::engine
