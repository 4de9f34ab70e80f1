// A std::list of segments has been sorted, so its nodes lie in random order. The twin has a vector.
//
// limit: memory-latency
// rule: memory-latency
// shape: realistic
// slow: -O2
#include "../slow.h"

#include <list>
#include <vector>

struct Segment {
  uint32_t key;
  double length = 0.25;
};

template <typename Segments>
KERNEL double total_length(const Segments& segments) {
  double length = 0;
  for (const Segment& segment : segments) length += segment.length;
  return length;
}

int main() {
  std::list<Segment> sorted;
  for (int left = 600'000; left > 0; --left) sorted.push_back({random_bits()});
  sorted.sort([](const Segment& a, const Segment& b) { return a.key < b.key; });
#ifdef FIXED
  const std::vector segments(sorted.begin(), sorted.end());
#else
  const std::list<Segment>& segments = sorted;
#endif
  double length = 0;
  for (int left = 50; left > 0; --left) length += total_length(segments);
  return print(length);
}
