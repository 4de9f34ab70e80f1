// A program fills an array, and the library that it is linked with sums it.
enum { n = 2048 };

#ifdef LIBRARY
double sum_of(const double* values) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += values[i];  // @sum
  return sum;
}
#else
double sum_of(const double* values);
_Alignas(64) double values[n];

int main(void) {
  for (int i = 0; i < n; ++i) values[i] = 1;
  return sum_of(values) == n ? 0 : 1;
}
#endif
