#include "views/compare/noise.hpp"

#include <algorithm>
#include <cmath>

namespace eaves::views {
namespace {

// A difference of this many standard deviations arises by chance once in twenty.
constexpr double noise_deviations = 2;

// A figure from n samples is off by one part in the root of n. The whole program's time is
// measured, though, and samples only divide it. So the variance of a part shrinks as its share of
// the whole grows, as in a binomial distribution, down to that of about one sample.
double variance_of(const Sampled& figure) {
  const auto samples = static_cast<double>(std::max<std::int64_t>(figure.samples, 1));
  const double share = figure.whole > 0 ? std::min(1.0, figure.value / figure.whole) : 0;
  return figure.value * figure.value / samples * (1 - share * samples / (samples + 1));
}

}  // namespace

bool is_within_noise(const Sampled& a, const Sampled& b) {
  if (a.value == 0 && b.value == 0) return false;
  return std::abs(b.value - a.value) <=
         noise_deviations * std::sqrt(variance_of(a) + variance_of(b));
}

}  // namespace eaves::views
