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

  // Adds the mapping, in place of whatever was in its range.
  void map(const Mapping& mapping);
  // Returns the mappings that were removed, cut to `range`.
  std::vector<Mapping> unmap(Range range);
  void protect(Range range, int protection);

  // Returns the highest address inside `window` at which `bytes` are free.
  [[nodiscard]] std::optional<Address> room_in(Range window, Address bytes) const;

 private:
  void split_at(Address address);

  std::map<Address, Mapping> by_begin_;
  // The executable mapping that was found last. The translator asks for the same one many times.
  mutable const Mapping* latest_ = nullptr;
};

}  // namespace eaves::engine
