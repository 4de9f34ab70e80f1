// C++ names are qualified, and have parameters only to tell overloads apart.
//
// build: {g++|clang++} -O2 {-g|-g0}
// expect main > shapes::Square::area: calls=N self_flop=N
// expect main > shapes::Circle::area: calls=N self_flop=2*N
// expect scale<float>: self_flop=10
// expect scale<double>: self_flop=20
// expect norm(int): self_flop=100
// expect norm(double): self_flop=200
#include "test.h"

constexpr int N = 3000;

namespace shapes {

struct Shape {
  virtual void area() const = 0;
};

struct Square : Shape {
  KEEP void area() const override { ADDS(1); }
};

struct Circle : Shape {
  KEEP void area() const override { ADDS(2); }
};

}  // namespace shapes

template <typename T>
KEEP void scale(T) {
  ADDS(10 * sizeof(T) / 4);
}

KEEP void norm(int) { ADDS(100); }
KEEP void norm(double) { ADDS(200); }

int main() {
  shapes::Square square;
  shapes::Circle circle;
  const shapes::Shape* volatile all[] = {&square, &circle};
  for (int i = 0; i < 2 * N; i++) all[i % 2]->area();
  scale(1.0F);
  scale(1.0);
  norm(1);
  norm(1.0);
}
