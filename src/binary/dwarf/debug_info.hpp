// Functions, inlining and lines by address, from DWARF. A unit is read when an address in it is
// first asked for, and likewise each function and each inlined copy.
//
// The address indices are our own, because libdw's need .debug_aranges, which clang leaves out, and
// do not look into split units.
#pragma once

#include <elfutils/libdw.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/id.hpp"
#include "binary/dwarf/names.hpp"
#include "binary/elf_file.hpp"
#include "binary/range_index.hpp"
#include "binary/source.hpp"

namespace eaves::binary {

class DebugInfo {
 public:
  // `file` has to outlive this.
  explicit DebugInfo(const ElfFile& file);

  // The function that holds `address` and is not inlined; or null.
  const Function* function_at(Address address);
  Place place_of(Address address);
  // The compiler of the code at `address`, often with its options; or an empty string.
  std::string_view producer_at(Address address);

  // The address of each row of all line tables.
  std::vector<Address> statement_addresses();

  // For reading variables. Of a split unit, the entry is that of the part with the contents.
  std::optional<Dwarf_Die> function_entry(Address address);
  [[nodiscard]] std::vector<Dwarf_Die> unit_entries() const;

  // The source files of the units read so far, each with the MD5 digests that those have for it.
  // There may be none, or several if the file was edited between two compilations.
  std::map<std::string_view, std::set<std::string>> source_digests();
  [[nodiscard]] const std::set<std::string>& ambiguous_names() const {
    return names_.ambiguous_names();
  }

  // A clause, such as "is damaged", if anything asked for so far could not be read.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  // A function's own code, or an inlined copy.
  struct Scope {
    Dwarf_Die die;
    const Inlining* inlining = nullptr;
    Position wrapper_call;  // if this is a wrapper: the position that stands for all its code
    bool is_read = false;
    RangeIndex<Scope*> inner;
  };

  struct Unit {
    // How far into nested entries functions have been sought.
    enum class Search : std::uint8_t { none, namespaces, everywhere };

    Dwarf_Die die;  // of a split unit: the skeleton, which has the lines
    Search searched = Search::none;
    RangeIndex<Scope*> functions;
  };

  template <typename T>
  void add_ranges(Dwarf_Die die, RangeIndex<T>& index, T value);
  bool has_right_supplement();
  Scope* function_scope(Unit& unit, Address address);
  void search(Unit& unit, Dwarf_Die parent, int depth);
  Scope* inner_scope(Scope& scope, Address address);
  void add_inlined(Scope& scope, Dwarf_Die parent, int depth);
  Position line_of(Unit& unit, Address address);

  const ElfFile& file_;
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_;
  RangeIndex<bool> code_;
  DwarfNames names_;
  std::deque<Unit> units_;
  std::deque<Scope> scopes_;
  std::deque<Inlining> inlinings_;
  RangeIndex<Unit*> unit_index_;
  std::string problem_;
};

}  // namespace eaves::binary
