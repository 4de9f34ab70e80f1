// The program's mappings, as its system calls made them. Private, anonymous memory that is not
// executable is left out. All ranges are whole pages.
#pragma once

#include <sys/mman.h>

#include <map>
#include <optional>
#include <vector>

#include "engine/core/kernel.hpp"

namespace eaves::engine {

class Module;

struct Mapping {
  Range range;
  int protection = PROT_NONE;
  bool shared = false;
  bool from_file = false;
  Module* module = nullptr;

  [[nodiscard]] bool executable() const { return (protection & PROT_EXEC) != 0; }
  // Whether its bytes can change without a system call that names this range.
  [[nodiscard]] bool changeable() const { return shared || (protection & PROT_WRITE) != 0; }
};

class Mappings {
 public:
  [[nodiscard]] const Mapping* at(Address address) const;
  [[nodiscard]] bool has_any_in(Range range) const;

  // Replaces whatever was in its range.
  void map(const Mapping& mapping);
  // Returns what was there, cut to `range`.
  std::vector<Mapping> unmap(Range range);
  void protect(Range range, int protection);

  // The highest room for `bytes` inside `window`.
  [[nodiscard]] std::optional<Address> room_in(Range window, Address bytes) const;

 private:
  void split_at(Address address);

  std::map<Address, Mapping> by_begin_;
  mutable const Mapping* latest_ = nullptr;  // of code; the translator asks again and again
};

}  // namespace eaves::engine
