// Calls a tiny virtual function of three types in random order.
#include <memory>
#include <vector>

#include "workload.h"

struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
  double size = next_random() % 10;
};

struct Square : Shape {
  double area() const override { return size * size; }
};

struct Circle : Shape {
  double area() const override { return 3.14159 * size * size; }
};

struct Frame : Shape {
  double area() const override { return 4 * size + 4; }
};

KERNEL static double total_area(const std::vector<std::unique_ptr<Shape>>& shapes) {
  double sum = 0;
  for (const auto& shape : shapes) sum += shape->area();
  return sum;
}

int main(int argc, char** argv) {
  std::vector<std::unique_ptr<Shape>> shapes(1000);
  for (auto& shape : shapes) {
    switch (next_random() % 3) {
      case 0: shape = std::make_unique<Square>(); break;
      case 1: shape = std::make_unique<Circle>(); break;
      default: shape = std::make_unique<Frame>();
    }
  }
  double sum = 0;
  const double start = cpu_seconds();
  for (long i = repeats_from(argc, argv); i > 0; --i) sum += total_area(shapes);
  print_clock("total_area", start);
  print_result(sum);
}
