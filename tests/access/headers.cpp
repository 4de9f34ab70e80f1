// Loops that lie in the headers of the C++ library.
#include <cstdio>
#include <numeric>
#include <vector>

int main(int argc, char**) {
  std::vector<double> a(999 + argc);
  std::vector<double> b(2999 + argc);
  double sum = std::accumulate(a.begin(), a.end(), 1.0);  // @short
  sum = std::accumulate(b.begin(), b.end(), sum);         // @long
  std::printf("%g\n", sum);
}
