// All that can be learnt about one module's code from the files on disk. Addresses are those in the
// file. Nothing here fails: what cannot be read is left unnamed, and a note says why.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/id.hpp"
#include "binary/dwarf/debug_info.hpp"
#include "binary/dwarf/variables.hpp"
#include "binary/elf_file.hpp"
#include "binary/generated/code_list.hpp"
#include "binary/landing_pads.hpp"
#include "binary/range_index.hpp"
#include "binary/source.hpp"
#include "binary/symbol_table.hpp"

namespace eaves::binary {

// A file as it was when a program mapped it.
struct Identity {
  std::string path;  // or "[vdso]"
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;
  bool is_lineless = false;  // it had no debug file then, and none is to be sought now

  auto operator<=>(const Identity&) const = default;
};

class Binary {
 public:
  // Unpacking a distribution's debug file can take far longer than the code in it ran. So its DWARF
  // is left unread if the file has over `system_dwarf_limit` bytes; its symbols are always read, as
  // is all debug information that the user built.
  explicit Binary(const Identity& identity, std::uint64_t system_dwarf_limit = UINT64_MAX);

  // These two describe generated code. Its addresses are those at run time.
  explicit Binary(ElfFile jit_object);
  explicit Binary(CodeList list);

  [[nodiscard]] const std::string& build_id() const { return build_id_; }
  [[nodiscard]] const SymbolTable& symbols() const { return symbols_; }
  [[nodiscard]] bool is_stub(Address address) const { return stubs_.find(address) != nullptr; }
  [[nodiscard]] bool has_dwarf() const { return debug_info_ != nullptr; }
  [[nodiscard]] bool may_have_lines() const { return has_dwarf() || list_; }
  // Returns the name of an inlined function as the programmer wrote it.
  [[nodiscard]] Function as_written(Function function) const;

  // The source function whose code is at `address`, in `symbol` if there is one.
  std::optional<Function> function_at(Address address, const Symbol* symbol);
  std::string_view producer_at(Address address) {
    return debug_info_ ? debug_info_->producer_at(address) : "";
  }
  Place place_of(Address address);

  std::vector<Address> statement_addresses() {
    return debug_info_ ? debug_info_->statement_addresses() : std::vector<Address>{};
  }

  // The bytes of a symbol, whether they ran or not. Empty if they cannot be read.
  [[nodiscard]] ByteRange code_of(const Symbol& symbol) const;

  // The landing pad of the call at `address`; 0 if the function has none for it.
  Address landing_pad(Address address);

  // Null if the file cannot be read.
  Variables* variables();

  // The MD5 digests of source files (see DebugInfo).
  std::map<std::string_view, std::set<std::string>> source_digests();

  // Sentences for the user about what could not be read so far.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  void open(const Identity& identity);
  void read_symbols();
  Function function_of(Address address, const Symbol& symbol, const Function* described);

  std::optional<ElfFile> file_;
  std::optional<ElfFile> debug_file_;
  std::optional<ElfFile> embedded_file_;
  std::vector<SymbolSection> symbol_sections_;
  std::string build_id_;
  SymbolTable symbols_;
  RangeIndex<bool> stubs_;
  std::unique_ptr<DebugInfo> debug_info_;
  std::optional<LandingPads> landing_pads_;
  std::optional<Variables> variables_;
  std::vector<std::string> notes_;
  std::optional<CodeList> list_;
  bool is_jit_object_ = false;
};

}  // namespace eaves::binary
