// Values by address range. Of ranges that overlap, the one that starts last hides the others.
#pragma once

#include <algorithm>
#include <vector>

#include "base/id.hpp"
#include "base/search.hpp"

namespace eaves::binary {

template <typename T>
class RangeIndex {
 public:
  void add(Address start, Address end, T value) {
    if (start < end) ranges_.push_back({start, end, value});
  }

  // Call this between add() and find().
  void sort() { std::ranges::stable_sort(ranges_, {}, &Range::start); }

  [[nodiscard]] const T* find(Address address) const {
    const auto after = first_after(ranges_, address, &Range::start);
    return after != ranges_.begin() && address < after[-1].end ? &after[-1].value : nullptr;
  }

 private:
  struct Range {
    Address start;
    Address end;
    T value;
  };
  std::vector<Range> ranges_;
};

}  // namespace eaves::binary
