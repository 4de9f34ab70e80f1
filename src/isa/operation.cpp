#include "isa/operation.hpp"

#include <algorithm>
#include <array>

namespace eaves::isa {
namespace {

template <typename Enum>
struct Named {
  Enum value;
  std::string_view name;
};

constexpr auto operation_names = std::to_array<Named<Operation>>({
    {Operation::add, "add"},
    {Operation::multiply, "multiply"},
    {Operation::fma, "fma"},
    {Operation::divide, "divide"},
    {Operation::sqrt, "sqrt"},
    {Operation::reciprocal, "reciprocal"},
    {Operation::minmax, "minmax"},
    {Operation::dot, "dot"},
    {Operation::compare, "compare"},
    {Operation::round, "round"},
    {Operation::scale, "scale"},
    {Operation::reduce, "reduce"},
    {Operation::transcendental, "transcendental"},
    {Operation::convert, "convert"},
    {Operation::integer, "integer"},
    {Operation::logic, "logic"},
    {Operation::shuffle, "shuffle"},
    {Operation::move, "move"},
    {Operation::gather, "gather"},
    {Operation::control, "control"},
    {Operation::quad, "quad"},
    {Operation::unclassified, "unclassified"},
    {Operation::other, "other"},
});

constexpr auto precision_names = std::to_array<Named<Precision>>({
    {Precision::none, ""},
    {Precision::bf16, "BF16"},
    {Precision::half, "FP16"},
    {Precision::single, "SP"},
    {Precision::dual, "DP"},
    {Precision::extended, "x87"},
});

constexpr auto width_names = std::to_array<Named<Width>>({
    {Width::scalar, "scalar"},
    {Width::v64, "64"},
    {Width::v128, "128"},
    {Width::v256, "256"},
    {Width::v512, "512"},
    {Width::tile, "tile"},
});

template <typename Enum, std::size_t size>
std::string_view name_in(const std::array<Named<Enum>, size>& names, Enum value) {
  return std::ranges::find(names, value, &Named<Enum>::value)->name;
}

template <typename Enum, std::size_t size>
std::optional<Enum> value_in(const std::array<Named<Enum>, size>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name, &Named<Enum>::name);
  return found != names.end() ? std::optional(found->value) : std::nullopt;
}

}  // namespace

std::string_view name_of(Operation operation) { return name_in(operation_names, operation); }
std::string_view name_of(Precision precision) { return name_in(precision_names, precision); }
std::string_view name_of(Width width) { return name_in(width_names, width); }

std::optional<Class> class_named(std::string_view operation, std::string_view precision,
                                 std::string_view width) {
  const auto known_operation = value_in(operation_names, operation);
  const auto known_precision = value_in(precision_names, precision);
  const auto known_width = value_in(width_names, width);
  if (!known_operation || !known_precision || !known_width) return std::nullopt;
  return Class{*known_operation, *known_precision, *known_width};
}

}  // namespace eaves::isa
