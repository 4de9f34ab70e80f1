// The symbols that name code in one module, one for each address.
#pragma once

#include <span>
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
  bool is_weak = false;
  bool is_indirect = false;  // the code only chooses the function of this name
  bool is_label = false;     // local and without a type: it may be no function at all
};

// A section of symbols, and the file that it lies in.
struct SymbolSection {
  const ElfFile* file;
  const Section* table;
};

class SymbolTable {
 public:
  SymbolTable() = default;
  // The files of `sections` have to outlive this.
  explicit SymbolTable(std::span<const SymbolSection> sections);

  // `symbols` are disjoint, and in order of address.
  explicit SymbolTable(std::vector<Symbol> symbols) : symbols_(std::move(symbols)) {}

  [[nodiscard]] std::span<const Symbol> all() const { return symbols_; }
  // The symbol that holds `address`. Where it has no size that is a guess, for the caller to check.
  [[nodiscard]] const Symbol* find(Address address) const;
  // The label at exactly `address`, outside every function with a size.
  [[nodiscard]] const Symbol* find_label(Address address) const;

  // The other symbols of exactly the same code as `symbol`, which find() gave.
  [[nodiscard]] std::span<const Symbol> aliases_of(const Symbol& symbol) const;

  // Whether several functions in the module have this name.
  bool is_ambiguous(std::string_view name);

 private:
  std::vector<Symbol> symbols_;  // by address, and disjoint
  std::vector<Symbol> labels_;   // by address
  std::vector<Symbol> aliases_;  // by address
  std::unordered_map<std::string_view, int> uses_;
};

}  // namespace eaves::binary
