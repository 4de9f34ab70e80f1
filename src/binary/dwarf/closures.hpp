// gcc gives no usable name to the type of a lambda, or to the body of a coroutine. This finds out
// from the entries around them which ones they are.
#pragma once

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "binary/dwarf/entry.hpp"

namespace eaves::binary {

// Whether a class without a name is that of a lambda.
bool is_closure(Dwarf_Die type);

// If `function` is the resumable body of a coroutine, or destroys one: the type of its frame.
std::optional<Dwarf_Die> coroutine_frame_of(Dwarf_Die function);

class Closures {
 public:
  // Counts from 1, in the order of the source, among the lambdas of `host`. That is the function,
  // class, namespace or unit in which the lambda stands.
  int number_of_lambda(Dwarf_Die closure, Dwarf_Die host);

  // The function that the programmer wrote, which sets up a frame of this type.
  std::optional<Dwarf_Die> coroutine_with(Dwarf_Die frame);

 private:
  void find_coroutines(Dwarf_Die parent, Dwarf_Die function, int depth);

  // The keys are addresses of entries: a closure, a unit and the type of a frame.
  std::unordered_map<const void*, int> numbers_;
  std::unordered_set<const void*> searched_units_;
  std::unordered_map<const void*, Dwarf_Die> coroutines_;
};

}  // namespace eaves::binary
