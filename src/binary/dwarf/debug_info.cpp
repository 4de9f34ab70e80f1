#include "binary/dwarf/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "binary/dwarf/file_digests.hpp"
#include "binary/symbol_name.hpp"

namespace eaves::binary {
namespace {

constexpr const char* damaged = "is damaged";

bool has_code(Dwarf_Die die) {
  return dwarf_hasattr(&die, DW_AT_low_pc) != 0 || dwarf_hasattr(&die, DW_AT_ranges) != 0;
}

}  // namespace

DebugInfo::DebugInfo(const ElfFile& file)
    : file_(file), dwarf_(dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr), dwarf_end) {
  if (!dwarf_) {
    problem_ = "is damaged, or compressed in a way that elfutils cannot read";
    return;
  }
  if (!has_right_supplement()) {
    problem_ = "needs a dwz file that is missing, unreadable or from another build";
    return;
  }
  for (const Section& section : file.sections()) {
    const GElf_Shdr& header = section.header;
    if (section.is_code()) code_.add(header.sh_addr, header.sh_addr + header.sh_size, true);
  }
  code_.sort();

  Dwarf_CU* unit = nullptr;
  Dwarf_Die die;
  int result = 0;
  while ((result = dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr)) ==
         0) {
    if (die.addr == nullptr || dwarf_tag(&die) == DW_TAG_invalid)
      problem_ = damaged;
    else if (has_code(die))
      add_ranges(die, unit_index_, &units_.emplace_back(Unit{die}));
  }
  if (result < 0 || unit == nullptr) problem_ = damaged;
  unit_index_.sort();
}

// libdw finds the file that dwz shares between modules, but does not check it.
bool DebugInfo::has_right_supplement() {
  const char* name = nullptr;
  const void* build_id = nullptr;
  const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf_.get(), &name, &build_id);
  if (size <= 0) return true;
  Dwarf* supplement = dwarf_getalt(dwarf_.get());
  return supplement != nullptr && build_id_of(dwarf_getelf(supplement)) == to_hex(build_id, size);
}

template <typename T>
void DebugInfo::add_ranges(Dwarf_Die die, RangeIndex<T>& index, T value) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  std::ptrdiff_t next = 0;
  while ((next = dwarf_ranges(&die, next, &base, &start, &end)) > 0) {
    // Code that the linker dropped is still described, at an address near 0.
    if (code_.find(start) != nullptr) index.add(start, end, value);
  }
}

const Function* DebugInfo::function_at(Address address) {
  const std::optional<Dwarf_Die> entry = function_entry(address);
  return entry ? names_.function_of(*entry) : nullptr;
}

std::optional<Dwarf_Die> DebugInfo::function_entry(Address address) {
  Unit* const* unit = unit_index_.find(address);
  const Scope* scope = unit != nullptr ? function_scope(**unit, address) : nullptr;
  return scope != nullptr ? std::optional(scope->die) : std::nullopt;
}

std::string_view DebugInfo::producer_at(Address address) {
  Unit* const* unit = unit_index_.find(address);
  if (unit == nullptr) return {};
  Dwarf_Die split{};
  dwarf_cu_info((*unit)->die.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
  Dwarf_Attribute attribute;
  const char* producer = dwarf_formstring(
      dwarf_attr(split.addr != nullptr ? &split : &(*unit)->die, DW_AT_producer, &attribute));
  return producer != nullptr ? producer : "";
}

std::vector<Address> DebugInfo::statement_addresses() {
  std::vector<Address> addresses;
  for (Unit& unit : units_) {
    Dwarf_Lines* lines = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrclines(&unit.die, &lines, &count) != 0) continue;
    for (std::size_t i = 0; i < count; ++i)
      dwarf_lineaddr(dwarf_onesrcline(lines, i), &addresses.emplace_back());
  }
  return addresses;
}

std::vector<Dwarf_Die> DebugInfo::unit_entries() const {
  std::vector<Dwarf_Die> entries;
  for (const Unit& unit : units_) {
    Dwarf_Die split{};
    dwarf_cu_info(unit.die.cu, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
    entries.push_back(split.addr != nullptr ? split : unit.die);
  }
  return entries;
}

std::map<std::string_view, std::set<std::string>> DebugInfo::source_digests() {
  std::map<std::string_view, std::set<std::string>> by_path;
  for (const std::string& path : names_.paths()) by_path[path];
  for (Unit& unit : units_) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset = 0;
    Dwarf_Files* files = nullptr;
    std::size_t count = 0;
    if (unit.searched == Unit::Search::none ||
        dwarf_formudata(dwarf_attr(&unit.die, DW_AT_stmt_list, &attribute), &offset) != 0 ||
        dwarf_getsrcfiles(&unit.die, &files, &count) != 0) {
      continue;
    }
    const std::vector<std::string> digests = file_digests(file_, offset);
    for (std::size_t i = 0; i < std::min(count, digests.size()); ++i) {
      if (digests[i].empty()) continue;
      const std::string* path = names_.path_of(unit.die, dwarf_filesrc(files, i, nullptr, nullptr));
      if (path != nullptr) by_path[*path].insert(digests[i]);
    }
  }
  return by_path;
}

Place DebugInfo::place_of(Address address) {
  Unit* const* unit = unit_index_.find(address);
  if (unit == nullptr) return {};
  Scope* scope = function_scope(**unit, address);
  if (scope == nullptr) return {nullptr, line_of(**unit, address)};
  while (Scope* inner = inner_scope(*scope, address)) scope = inner;
  return {scope->inlining,
          scope->wrapper_call.line != 0 ? scope->wrapper_call : line_of(**unit, address)};
}

// Most entries lie inside classes or functions, but few functions do, so those are searched last.
DebugInfo::Scope* DebugInfo::function_scope(Unit& unit, Address address) {
  using enum Unit::Search;
  while (true) {
    if (Scope* const* scope = unit.functions.find(address)) return *scope;
    if (unit.searched == everywhere) return nullptr;
    unit.searched = unit.searched == none ? namespaces : everywhere;

    std::uint8_t type = 0;
    Dwarf_Die split{};
    dwarf_cu_info(unit.die.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
    const bool is_split = type == DW_UT_skeleton && split.addr != nullptr;
    if (type == DW_UT_skeleton && !is_split) {
      problem_ = "needs .dwo files that are missing or from another build";
    }
    unit.functions = {};
    search(unit, is_split ? split : unit.die, 0);
    unit.functions.sort();
  }
}

void DebugInfo::search(Unit& unit, Dwarf_Die parent, int depth) {
  if (depth > max_dwarf_depth) return;
  for_each_child(parent, [&](Dwarf_Die die) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_invalid) problem_ = damaged;
    if (tag == DW_TAG_subprogram && has_code(die)) {
      add_ranges(die, unit.functions, &scopes_.emplace_back(Scope{die}));
    }
    if (tag == DW_TAG_namespace || tag == DW_TAG_module ||
        (unit.searched == Unit::Search::everywhere && tag != DW_TAG_inlined_subroutine)) {
      search(unit, die, depth + 1);
    }
  });
}

DebugInfo::Scope* DebugInfo::inner_scope(Scope& scope, Address address) {
  if (!scope.is_read) {
    scope.is_read = true;
    add_inlined(scope, scope.die, 0);
    scope.inner.sort();
  }
  Scope* const* found = scope.inner.find(address);
  if (found == nullptr) return nullptr;
  Scope& inner = **found;
  if (inner.is_read) return &inner;

  inner.inlining = scope.inlining;
  const Position call =
      scope.wrapper_call.line != 0 ? scope.wrapper_call : names_.call_of(inner.die);
  const char* name = dwarf_diename(&inner.die);
  if (name == nullptr || parse_symbol(name).piece == Piece::outlined) return &inner;
  if (names_.is_wrapper(inner.die)) {
    inner.wrapper_call = call;
  } else if (const Function* function = names_.function_of(inner.die)) {
    inner.inlining = &inlinings_.emplace_back(Inlining{scope.inlining, function, call});
  }
  return &inner;
}

void DebugInfo::add_inlined(Scope& scope, Dwarf_Die parent, int depth) {
  if (depth > max_dwarf_depth) return;
  for_each_child(parent, [&](Dwarf_Die die) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_inlined_subroutine) {
      add_ranges(die, scope.inner, &scopes_.emplace_back(Scope{die}));
    } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
               tag == DW_TAG_catch_block) {
      add_inlined(scope, die, depth + 1);
    }
  });
}

Position DebugInfo::line_of(Unit& unit, Address address) {
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrclines(&unit.die, &lines, &count) != 0) {
    if (dwarf_hasattr(&unit.die, DW_AT_stmt_list) != 0) problem_ = damaged;
    return {};
  }
  Dwarf_Line* row = dwarf_getsrc_die(&unit.die, address);
  int line = 0;
  int column = 0;
  if (row == nullptr || dwarf_lineno(row, &line) != 0 || line <= 0) return {};
  dwarf_linecol(row, &column);
  const std::string* path = names_.path_of(unit.die, dwarf_linesrc(row, nullptr, nullptr));
  if (path == nullptr) return {};
  return {path, static_cast<std::uint32_t>(line), static_cast<std::uint32_t>(column)};
}

}  // namespace eaves::binary
