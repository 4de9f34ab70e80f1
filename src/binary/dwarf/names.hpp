// Source functions and file paths for DWARF entries, each worked out once.
#pragma once

#include <elfutils/libdw.h>

#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "binary/dwarf/closures.hpp"
#include "binary/source.hpp"

namespace eaves::binary {

class DwarfNames {
 public:
  // Of a subprogram or an inlined subroutine. Null if it has no name.
  const Function* function_of(Dwarf_Die die, int depth = 0);

  // Whether a function asks to be seen as part of its caller, as gcc's intrinsics do.
  bool is_wrapper(Dwarf_Die die);

  Position call_of(Dwarf_Die inlined);

  // Debug information that holds only line tables gives an inlined function a bare name and nothing
  // else. These are the bare names that several entries have had so far.
  [[nodiscard]] const std::set<std::string>& ambiguous_names() const { return ambiguous_names_; }

  // `name` is a string of libdw's, from the line table of `unit`.
  const std::string* path_of(Dwarf_Die unit, const char* name);
  // All that path_of() has given.
  [[nodiscard]] const std::unordered_set<std::string>& paths() const { return paths_; }

 private:
  Function describe(Dwarf_Die die, int depth);
  std::string qualifier_of(Dwarf_Die die, int depth);
  std::string name_of_class(Dwarf_Die type);
  Position declared_at(Dwarf_Die function);
  std::vector<Dwarf_Die> ancestors_of(Dwarf_Die die);
  Position position_of(Dwarf_Die die, unsigned file, unsigned line, unsigned column);

  // The keys of the first two are addresses of entries.
  std::unordered_map<const void*, Function> functions_;
  std::unordered_map<const void*, std::vector<Dwarf_Die>> children_;
  std::unordered_map<const char*, const std::string*> path_by_name_;
  std::unordered_set<std::string> paths_;
  Closures closures_;
  std::unordered_set<std::string> bare_names_;
  std::set<std::string> ambiguous_names_;
};

}  // namespace eaves::binary
