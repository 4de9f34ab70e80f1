#include "binary/dwarf/entry.hpp"

#include <dwarf.h>

namespace eaves::binary {
namespace {

Dwarf_Die follow_to_end(Dwarf_Die die, unsigned name) {
  for (int step = 0; step < max_dwarf_depth; ++step) {
    const std::optional<Dwarf_Die> next = follow(die, name);
    if (!next) break;
    die = *next;
  }
  return die;
}

}  // namespace

std::string_view text_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

std::uint32_t number_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &value);
  return static_cast<std::uint32_t>(value);
}

bool has_flag(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  bool value = false;
  dwarf_formflag(dwarf_attr_integrate(&die, name, &attribute), &value);
  return value;
}

std::optional<Dwarf_Die> follow(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  if (dwarf_formref_die(dwarf_attr(&die, name, &attribute), &die) == nullptr) return std::nullopt;
  return die;
}

Dwarf_Die origin_of(Dwarf_Die die) { return follow_to_end(die, DW_AT_abstract_origin); }

Dwarf_Die declaration_of(Dwarf_Die die) {
  return follow_to_end(origin_of(die), DW_AT_specification);
}

int language_of(Dwarf_Die die) {
  Dwarf_Die unit;
  return dwarf_diecu(&die, &unit, nullptr, nullptr) != nullptr ? dwarf_srclang(&unit) : -1;
}

bool is_cpp(Dwarf_Die die) {
  const int language = language_of(die);
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
         language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

}  // namespace eaves::binary
