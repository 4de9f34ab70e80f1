// The symbols that name code in one module, one for each address.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/id.hpp"
#include "binary/elf_file.hpp"

namespace eaves::binary {

struct Symbol {
  Address start = 0;
  Address end = 0;        // without a size: the next symbol, or the end of the section
  const char* name = "";  // of several aliases, the one that programmers know
  const char* file = "";  // of a local symbol
  bool has_size = false;
  bool is_local = false;
  bool is_label = false;  // local and without a type: it may be no function at all
};

class SymbolTable {
 public:
  SymbolTable() = default;
  // Reads `table`, a symbol table of `file`, which has to outlive this.
  SymbolTable(const ElfFile& file, const Section& table);

  // The symbol that holds `address`. Where it has no size that is a guess, for the caller to check.
  [[nodiscard]] const Symbol* find(Address address) const;
  // The label at exactly `address`, outside every function with a size.
  [[nodiscard]] const Symbol* find_label(Address address) const;

  // Whether several functions in the module have this name.
  bool is_ambiguous(std::string_view name);

 private:
  std::vector<Symbol> symbols_;  // by address, and disjoint
  std::vector<Symbol> labels_;   // by address
  std::unordered_map<std::string_view, int> uses_;
};

}  // namespace eaves::binary
