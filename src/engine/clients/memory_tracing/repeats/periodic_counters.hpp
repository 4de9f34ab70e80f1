// The words in which the analyses keep their results, and how much one period of the trace adds to
// each. Once two periods in a row have added the same, all further ones are taken to do so too.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace eaves::engine {

class PeriodicCounters {
 public:
  void clear() { counters_.clear(); }
  // Adds the words of an object, at their present values. This needs the engine's lock.
  template <typename Object>
  void add(Object& object) {
    for (std::uint64_t& each : words_of(object)) counters_.push_back({&each, each});
  }

  // Takes out a member of the object that was added last.
  template <typename Member>
  void remove(Member& member) {
    const std::span<std::uint64_t> words = words_of(member);
    auto first = counters_.end() - 1;
    while (first->word != words.data()) --first;
    counters_.erase(first, first + std::ssize(words));
  }

  // Call this at the end of each period. Returns whether it added the same as the one before.
  bool measure() {
    bool is_steady = true;
    for (Counter& counter : counters_) {
      const std::uint64_t step = *counter.word - std::exchange(counter.value, *counter.word);
      is_steady &= std::exchange(counter.step, step) == step;
    }
    if (is_steady) std::erase_if(counters_, [](const Counter& each) { return each.step == 0; });
    return is_steady;
  }

  void advance(std::uint64_t periods) const {
    for (const Counter& counter : counters_) *counter.word += periods * counter.step;
  }

 private:
  struct Counter {
    std::uint64_t* word;
    std::uint64_t value;
    std::uint64_t step = 0;
  };

  template <typename Object>
  static std::span<std::uint64_t> words_of(Object& object) {
    static_assert(alignof(Object) == sizeof(std::uint64_t));
    return {reinterpret_cast<std::uint64_t*>(&object),
            reinterpret_cast<std::uint64_t*>(&object + 1)};
  }

  std::vector<Counter> counters_;
};

}  // namespace eaves::engine
