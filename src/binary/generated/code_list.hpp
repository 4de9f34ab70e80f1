// The functions and lines of generated code, as a process has listed them for perf: in a perf map,
// or in a jitdump. Whatever cannot be read is left out.
//
// Neither says in a way that Eaves can use when code was replaced. So where functions overlap, the
// last one counts, and has the names of the others as aliases.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/cursor.hpp"
#include "binary/source.hpp"
#include "binary/symbol_table.hpp"

namespace eaves::binary {

class CodeList {
 public:
  void add_perf_map(std::string_view text);
  void add_jitdump(Bytes file);

  [[nodiscard]] bool is_empty() const { return entries_.empty(); }
  [[nodiscard]] std::vector<Symbol> symbols() const;  // without names
  // `symbol` is one of those.
  [[nodiscard]] Function function_of(const Symbol& symbol);
  [[nodiscard]] Position position_of(Address address) const;

 private:
  using Lines = std::map<std::uint64_t, Position>;  // by offset in the function
  struct Entry {
    Address end;
    std::string name;
    Lines lines;
    std::set<std::string> earlier_names;
  };

  void add(Address start, Entry entry);
  Lines read_lines(Cursor record, Address start);

  std::map<Address, Entry> entries_;  // by start
  std::set<std::string> files_;
};

}  // namespace eaves::binary
