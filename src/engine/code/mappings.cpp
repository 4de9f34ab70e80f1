#include "engine/code/mappings.hpp"

namespace eaves::engine {

const Mapping* Mappings::at(Address address) const {
  if (latest_ != nullptr && latest_->range.holds(address)) return latest_;
  auto after = by_begin_.upper_bound(address);
  if (after == by_begin_.begin()) return nullptr;
  const Mapping& mapping = (--after)->second;
  if (!mapping.range.holds(address)) return nullptr;
  if (mapping.executable()) latest_ = &mapping;
  return &mapping;
}

bool Mappings::has_any_in(Range range) const {
  const auto next = by_begin_.lower_bound(range.begin);
  return at(range.begin) != nullptr || (next != by_begin_.end() && next->first < range.end);
}

void Mappings::split_at(Address address) {
  const Mapping* whole = at(address);
  if (whole == nullptr || whole->range.begin == address) return;
  Mapping upper = *whole;
  upper.range.begin = by_begin_[whole->range.begin].range.end = address;
  by_begin_.emplace(address, upper);
}

std::vector<Mapping> Mappings::unmap(Range range) {
  split_at(range.begin);
  split_at(range.end);
  latest_ = nullptr;
  std::vector<Mapping> removed;
  auto next = by_begin_.lower_bound(range.begin);
  for (; next != by_begin_.end() && next->first < range.end; next = by_begin_.erase(next))
    removed.push_back(next->second);
  return removed;
}

void Mappings::map(const Mapping& mapping) {
  unmap(mapping.range);
  if (mapping.range.size() > 0 && (mapping.executable() || mapping.shared || mapping.from_file))
    by_begin_.emplace(mapping.range.begin, mapping);
}

void Mappings::protect(Range range, int protection) {
  const std::vector<Mapping> before = unmap(range);
  map({range, protection});
  for (Mapping mapping : before) {
    mapping.protection = protection;
    map(mapping);
  }
}

std::optional<Address> Mappings::room_in(Range window, Address bytes) const {
  Address end = window.end;
  for (auto below = std::make_reverse_iterator(by_begin_.lower_bound(end));; ++below) {
    const Address floor = below == by_begin_.rend() ? 0 : below->second.range.end;
    if (end < window.begin + bytes) return std::nullopt;
    if (floor + bytes <= end) return end - bytes;
    end = below->first;
  }
}

}  // namespace eaves::engine
