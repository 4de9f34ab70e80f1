#include "binary/dwarf/variables.hpp"

#include <dwarf.h>

#include <cstdlib>
#include <span>
#include <string_view>
#include <vector>

#include "binary/symbol_name.hpp"

namespace eaves::binary {
namespace {

// As DWARF numbers them.
constexpr unsigned frame_pointer = 6;
constexpr unsigned stack_pointer = 7;

using Expression = std::span<const Dwarf_Op>;

bool is_fortran(Dwarf_Die unit) {
  const int language = dwarf_srclang(&unit);
  return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
         language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
         language == DW_LANG_Fortran08;
}

Expression expression_of(Dwarf_Die die, unsigned name, Address instruction) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  std::size_t size = 0;
  if (dwarf_getlocation_addr(dwarf_attr(&die, name, &attribute), instruction, &operations, &size,
                             1) != 1) {
    return {};
  }
  return {operations, size};
}

// The address after `operations`, if all of them add a constant.
std::optional<Address> moved(Address address, Expression operations) {
  for (const Dwarf_Op& operation : operations) {
    if (operation.atom != DW_OP_plus_uconst) return {};
    address += operation.number;
  }
  return address;
}

// 0 if it is not a constant.
std::uint64_t size_of(Dwarf_Die variable) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  Dwarf_Word bytes = 0;
  const bool is_known = dwarf_formref_die(dwarf_attr_integrate(&variable, DW_AT_type, &attribute),
                                          &type) != nullptr &&
                        dwarf_aggregate_size(&type, &bytes) == 0;
  return is_known ? bytes : 0;
}

// Looks through one function's scopes for the variable that holds an address.
class FrameSearch {
 public:
  FrameSearch(Dwarf_Die function, const StackFrame& frame, Address address)
      : frame_(frame), address_(address) {
    const Expression base = expression_of(function, DW_AT_frame_base, frame.instruction);
    if (base.size() != 1) return;
    if (base[0].atom == DW_OP_call_frame_cfa) base_ = frame.cfa;
    if (base[0].atom == DW_OP_reg0 + frame_pointer) base_ = frame.frame_pointer;
    if (base[0].atom == DW_OP_reg0 + stack_pointer) base_ = frame.stack_pointer;
  }

  // Variables of scopes that are never open together can share a place.
  std::optional<Variable> in(Dwarf_Die scope, bool open_scopes_only, int depth = 0) const {
    std::optional<Variable> found;
    for_each_child(scope, [&](Dwarf_Die die) {
      const int tag = dwarf_tag(&die);
      if (found || depth > max_dwarf_depth) return;
      if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
        found = if_holding(die);
      } else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
                 (!open_scopes_only || dwarf_haspc(&die, frame_.instruction) == 1)) {
        found = in(die, open_scopes_only, depth + 1);
      }
    });
    return found;
  }

 private:
  [[nodiscard]] std::optional<Variable> if_holding(Dwarf_Die variable) const {
    const Expression place = expression_of(variable, DW_AT_location, frame_.instruction);
    const char* name = dwarf_diename(&variable);
    if (place.empty() || name == nullptr) return {};
    Address start = 0;
    if (place[0].atom == DW_OP_fbreg) start = base_;
    if (place[0].atom == DW_OP_breg0 + frame_pointer) start = frame_.frame_pointer;
    if (place[0].atom == DW_OP_breg0 + stack_pointer) start = frame_.stack_pointer;
    if (start == 0) return {};
    const std::optional<Address> first = moved(start + place[0].number, place.subspan(1));
    const std::uint64_t bytes = size_of(variable);
    if (!first || address_ - *first >= bytes) return {};
    return Variable{name, *first, bytes};
  }

  const StackFrame& frame_;
  Address address_;
  Address base_ = 0;
};

// Collects the variables that are in registers. That of an outer scope goes before an inner one's.
class RegisterSearch {
 public:
  RegisterSearch(Address instruction, Address scope_of)
      : instruction_(instruction), scope_of_(scope_of) {}

  void in(Dwarf_Die scope, int depth = 0) {
    std::vector<Dwarf_Die> inner;
    for_each_child(scope, [&](Dwarf_Die die) {
      const int tag = dwarf_tag(&die);
      if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) add(die);
      if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
          depth < max_dwarf_depth && dwarf_haspc(&die, scope_of_) == 1)
        inner.push_back(die);
    });
    for (const Dwarf_Die& die : inner) in(die, depth + 1);
  }

  std::optional<std::map<unsigned, std::string>> found;

 private:
  void add(Dwarf_Die variable) {
    if (!found) found.emplace();
    const std::string_view name = text_of(variable, DW_AT_name);
    if (name.empty() || has_flag(variable, DW_AT_artificial)) return;
    // A structure may lie in several registers, with a DW_OP_piece after each.
    const Expression place = expression_of(variable, DW_AT_location, instruction_);
    for (const Dwarf_Op& operation : place) {
      if (operation.atom == DW_OP_regx) found->try_emplace(operation.number, name);
      if (operation.atom >= DW_OP_reg0 && operation.atom <= DW_OP_reg31)
        found->try_emplace(operation.atom - DW_OP_reg0, name);
    }
  }

  Address instruction_;
  Address scope_of_;
};

}  // namespace

Variables::Variables(const ElfFile& file, std::span<const SymbolSection> symbols,
                     DebugInfo* debug_info)
    : debug_info_(debug_info), unwind_tables_(dwarf_getcfi_elf(file.handle()), dwarf_cfi_end) {
  for (const SymbolSection& section : symbols) read_symbols(section);
  globals_.symbols.sort();
  thread_locals_.symbols.sort();
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file.handle(), i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_TLS && segment.p_memsz != 0) thread_storage_ = segment;
  }
}

void Variables::read_symbols(const SymbolSection& section) {
  const auto& [file, table] = section;
  Elf_Data* data = elf_getdata(table->handle, nullptr);
  GElf_Sym entry;
  for (int i = 1; gelf_getsym(data, i, &entry) != nullptr; ++i) {
    const int type = GELF_ST_TYPE(entry.st_info);
    if ((type != STT_OBJECT && type != STT_TLS) || entry.st_shndx == SHN_UNDEF) continue;
    if (const char* name = elf_strptr(file->handle(), table->header.sh_link, entry.st_name)) {
      Storage& storage = type == STT_TLS ? thread_locals_ : globals_;
      storage.symbols.add(entry.st_value, entry.st_value + entry.st_size,
                          {name, entry.st_value, entry.st_size});
    }
  }
}

std::optional<Variable> Variables::find(const Storage& storage, Address address) {
  const Global* symbol = storage.symbols.find(address);
  if (symbol == nullptr) return {};
  // A common block is one symbol, which ends in an underscore. Only DWARF has its members.
  if (debug_info_ != nullptr && std::string_view(symbol->name).ends_with('_')) {
    if (!std::exchange(has_read_common_blocks_, true)) {
      for (const Dwarf_Die& unit : debug_info_->unit_entries()) {
        if (is_fortran(unit)) read_common_blocks(unit, 0);
      }
      globals_.common_members.sort();
      thread_locals_.common_members.sort();
    }
    if (const Variable* member = storage.common_members.find(address)) return *member;
  }
  return Variable{variable_named(symbol->name), symbol->start, symbol->bytes};
}

void Variables::read_common_blocks(Dwarf_Die parent, int depth) {
  const char* block = dwarf_tag(&parent) == DW_TAG_common_block ? dwarf_diename(&parent) : nullptr;
  for_each_child(parent, [&](Dwarf_Die die) {
    if (block == nullptr) {
      if (depth < max_dwarf_depth) read_common_blocks(die, depth + 1);
      return;
    }
    const Expression place = expression_of(die, DW_AT_location, 0);
    const char* name = dwarf_diename(&die);
    if (name == nullptr || place.empty()) return;
    // A thread-local place is an offset, the operation that resolves it, and perhaps a further one.
    const bool is_thread_local = place.size() > 1 && (place[1].atom == DW_OP_form_tls_address ||
                                                      place[1].atom == DW_OP_GNU_push_tls_address);
    if (!is_thread_local && place[0].atom != DW_OP_addr) return;
    const std::optional<Address> start =
        moved(place[0].number, place.subspan(is_thread_local ? 2 : 1));
    if (!start) return;
    const std::string scope =
        std::string_view(block) == "__BLNK__" ? "" : block + std::string("::");
    const Variable member{scope + name, *start, size_of(die)};
    Storage& storage = is_thread_local ? thread_locals_ : globals_;
    storage.common_members.add(member.start, member.start + member.bytes, member);
  });
}

void Variables::find_frame_pointer(StackFrame& frame) {
  Dwarf_Frame* rules = nullptr;
  if (dwarf_cfi_addrframe(unwind_tables_.get(), frame.instruction, &rules) != 0) return;
  const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(rules, std::free);
  Dwarf_Op* cfa = nullptr;
  std::size_t size = 0;
  if (dwarf_frame_cfa(rules, &cfa, &size) != 0 || size != 1 || cfa->atom != DW_OP_bregx) return;
  if (cfa->number == frame_pointer) frame.frame_pointer = frame.cfa - cfa->number2;
  // Unlike the one that was recorded, this is right in the middle of a prologue too.
  if (cfa->number == stack_pointer) frame.stack_pointer = frame.cfa - cfa->number2;
}

std::optional<Variable> Variables::local_at(StackFrame frame, Address address) {
  const std::optional<Dwarf_Die> function =
      debug_info_ != nullptr ? debug_info_->function_entry(frame.instruction) : std::nullopt;
  if (!function) return {};
  find_frame_pointer(frame);
  const FrameSearch search(*function, frame, address);
  const std::optional<Variable> open = search.in(*function, true);
  return open ? open : search.in(*function, false);
}

std::optional<std::map<unsigned, std::string>> Variables::in_registers(Address instruction,
                                                                       Address scope_of) {
  const std::optional<Dwarf_Die> function =
      debug_info_ != nullptr ? debug_info_->function_entry(instruction) : std::nullopt;
  RegisterSearch search(instruction, scope_of);
  if (function) search.in(*function);
  return std::move(search.found);
}

}  // namespace eaves::binary
