// Rows that look alike unless the right part of their names is kept, and facts that are easily
// hidden: loops of one function, instances of a template, accesses of one line, a loop without
// bytes, a stride that is mostly unit, and a function with many calling contexts.
#include <cstdlib>
#include <utility>

#define KEEP __attribute__((noipa))

constexpr int size = 1 << 14;
double field[size];
double other[size];
int runs[size];

namespace simulation::discretisation::finite_volume {

template <typename Scalar, int Order>
struct ReconstructionStencil {};

template <typename Stencil>
KEEP double reconstruct_interface_values(const double* values) {
  double sum = 0;
  for (int i = 0; i < size; ++i) sum += values[i];
  return sum;
}

KEEP double relax_all_four_colours_of_the_checkerboard(int turns) {
  double sum = 0;
  for (int i = 0; i < turns * size; ++i) sum += field[i % size];
  for (int i = 0; i < turns * size; ++i) sum -= other[i % size];
  for (int i = 0; i < turns * size; ++i) sum *= field[i % size];
  for (int i = 0; i < turns * size; ++i) sum += 2 * other[i % size];
  return sum;
}

template <int... Orders>
double reconstruct_all(std::integer_sequence<int, Orders...>) {
  return (reconstruct_interface_values<ReconstructionStencil<double, Orders>>(field) + ...);
}

}  // namespace simulation::discretisation::finite_volume

KEEP double in_registers(double x, long turns) {
  for (long i = 0; i < turns; ++i) x = x * 0.5 + 1;
  return x;
}

KEEP double mostly_unit() {
  double sum = 0;
  for (int i = 0; i < size; ++i) sum += field[runs[i]];
  return sum;
}

KEEP double two_blocks(const double* left, const double* right) {
  double sum = 0;
  for (int i = 0; i < size; ++i) sum += left[i] * right[i];
  return sum;
}

KEEP double leaf(long turns) { return in_registers(1, turns) + 1; }

// Seven callers, of which each calls `leaf` from three lines.
template <int Index>
KEEP double caller() {
  double sum = leaf(Index == 0 ? 60'000'000 : 1000);
  sum += leaf(1000);
  return sum + leaf(1000);
}

template <int... Indices>
double call_all(std::integer_sequence<int, Indices...>) {
  return (caller<Indices>() + ...);
}

int main() {
  using namespace simulation::discretisation::finite_volume;
  for (int i = 0; i < size; ++i) runs[i] = i % 4 == 0 ? std::rand() % (size - 4) : runs[i - 1] + 1;
  double* blocks[2];
  for (double*& block : blocks) block = static_cast<double*>(std::calloc(size, sizeof(double)));
  double sum = relax_all_four_colours_of_the_checkerboard(400);
  for (int turn = 0; turn < 200; ++turn) {
    sum += reconstruct_all(std::make_integer_sequence<int, 10>());
    sum += mostly_unit() + two_blocks(blocks[0], blocks[1]);
  }
  return sum + call_all(std::make_integer_sequence<int, 7>()) < 0;
}
