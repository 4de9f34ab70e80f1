// Source functions and file paths for DWARF entries, each worked out once.
#pragma once

#include <elfutils/libdw.h>

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "binary/source.hpp"

namespace eaves::binary {

// Entries nest no deeper, and refer to each other in no longer chains, unless they are damaged.
inline constexpr int max_dwarf_depth = 256;

template <typename Visit>
void for_each_child(Dwarf_Die parent, Visit visit) {
  Dwarf_Die child;
  if (dwarf_child(&parent, &child) != 0) return;
  do {
    visit(child);
  } while (dwarf_siblingof(&child, &child) == 0);
}

class DwarfNames {
 public:
  // Of a subprogram or an inlined subroutine. Null if it has no name.
  const Function* function_of(Dwarf_Die die) { return function_of(die, 0); }

  // Whether a function asks to be seen as part of its caller, as gcc's intrinsics do.
  bool is_wrapper(Dwarf_Die die);

  Position call_of(Dwarf_Die inlined);

  // `name` is a string of libdw's, from the line table of `unit`.
  const std::string* path_of(Dwarf_Die unit, const char* name);

 private:
  const Function* function_of(Dwarf_Die die, int depth);
  Function describe(Dwarf_Die die, int depth);
  std::string qualifier_of(Dwarf_Die die, int depth);
  std::vector<Dwarf_Die> ancestors_of(Dwarf_Die die);
  Position position_of(Dwarf_Die die, unsigned file, unsigned line, unsigned column);

  // The keys of the first two are addresses of entries.
  std::unordered_map<const void*, Function> functions_;
  std::unordered_map<const void*, std::vector<Dwarf_Die>> children_;
  std::unordered_map<const char*, const std::string*> path_by_name_;
  std::unordered_set<std::string> paths_;
};

}  // namespace eaves::binary
