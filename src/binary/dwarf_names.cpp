#include "binary/dwarf_names.hpp"

#include <dwarf.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "binary/symbol_name.hpp"

namespace eaves::binary {
namespace {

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

Dwarf_Die follow_to_end(Dwarf_Die die, unsigned name) {
  for (int step = 0; step < max_dwarf_depth; ++step) {
    const std::optional<Dwarf_Die> next = follow(die, name);
    if (!next) break;
    die = *next;
  }
  return die;
}

// The entry that all copies of a function share.
Dwarf_Die origin_of(Dwarf_Die die) { return follow_to_end(die, DW_AT_abstract_origin); }

// The entry that stands inside the function's namespace or class.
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

// Spelled as the demangler would, but for qualifiers and typedefs.
std::string type_of(Dwarf_Die owner) {
  std::string suffix;
  for (int step = 0; step < max_dwarf_depth; ++step) {
    std::optional<Dwarf_Die> type = follow(owner, DW_AT_type);
    if (!type) break;
    owner = *type;
    switch (dwarf_tag(&owner)) {
      case DW_TAG_pointer_type: suffix.insert(0, "*"); break;
      case DW_TAG_reference_type: suffix.insert(0, "&"); break;
      case DW_TAG_rvalue_reference_type: suffix.insert(0, "&&"); break;
      case DW_TAG_array_type: suffix.insert(0, "[]"); break;
      case DW_TAG_const_type: suffix.insert(0, suffix.empty() ? "" : " const"); break;
      case DW_TAG_volatile_type:
      case DW_TAG_restrict_type: break;
      default: {
        const std::string_view name = text_of(owner, DW_AT_name);
        return fmt::format("{}{}", name.empty() ? "{unnamed}" : name, suffix);
      }
    }
  }
  return "void" + suffix;
}

std::string parameters_of(Dwarf_Die function) {
  std::string list;
  for_each_child(function, [&](Dwarf_Die child) {
    if (dwarf_tag(&child) != DW_TAG_formal_parameter || has_flag(child, DW_AT_artificial)) return;
    list += (list.empty() ? "" : ", ") + type_of(child);
  });
  return fmt::format("({})", list);
}

}  // namespace

const Function* DwarfNames::function_of(Dwarf_Die die, int depth) {
  die = origin_of(die);
  auto found = functions_.find(die.addr);
  if (found == functions_.end()) {
    if (depth > max_dwarf_depth) return nullptr;
    Function function = describe(die, depth + 1);
    found = functions_.emplace(die.addr, std::move(function)).first;
  }
  return found->second.name.empty() ? nullptr : &found->second;
}

Function DwarfNames::describe(Dwarf_Die die, int depth) {
  const std::string_view name = text_of(die, DW_AT_name);
  std::string_view linkage = text_of(die, DW_AT_linkage_name);
  if (linkage.empty()) linkage = text_of(die, DW_AT_MIPS_linkage_name);

  Function function;
  if (const SymbolName symbol = parse_symbol(name); symbol.piece == Piece::outlined) {
    for (Dwarf_Die host : ancestors_of(die)) {
      if (dwarf_tag(&host) != DW_TAG_subprogram) continue;
      if (const Function* named = function_of(host, depth)) return *named;
    }
    function = function_named(symbol.base);
  } else if (linkage.starts_with("_Z")) {
    function = function_named(parse_symbol(linkage).base);
  } else if (!name.empty()) {
    // gcc gives no linkage name to what is private to a unit.
    function.name = qualifier_of(declaration_of(die), depth) + std::string(name);
    if (is_cpp(die) && !has_flag(die, DW_AT_external)) function.parameters = parameters_of(die);
  }
  function.is_compiled = language_of(die) != DW_LANG_Mips_Assembler;
  function.position = position_of(die, DW_AT_decl_file, DW_AT_decl_line, DW_AT_decl_column);
  if (function.position.file != nullptr && !has_flag(die, DW_AT_external)) {
    function.private_to = *function.position.file;
  }
  return function;
}

std::string DwarfNames::qualifier_of(Dwarf_Die die, int depth) {
  std::string qualifier;
  for (Dwarf_Die scope : ancestors_of(die)) {
    std::string name(text_of(scope, DW_AT_name));
    switch (dwarf_tag(&scope)) {
      case DW_TAG_subprogram: {
        const Function* host = function_of(scope, depth);
        return host != nullptr ? fmt::format("{}::{}", host->name, qualifier) : qualifier;
      }
      case DW_TAG_namespace:
        if (name.empty()) name = "(anonymous namespace)";
        break;
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
        if (name.empty()) {
          const std::uint32_t line = number_of(scope, DW_AT_decl_line);
          name = fmt::format("{{lambda at line {}}}",
                             line != 0 ? line : number_of(die, DW_AT_decl_line));
        }
        break;
      case DW_TAG_module: break;
      default: continue;
    }
    qualifier = fmt::format("{}::{}", name, qualifier);
  }
  return qualifier;
}

// Innermost first. Entries have no link to their parent, but lie between it and its next sibling.
std::vector<Dwarf_Die> DwarfNames::ancestors_of(Dwarf_Die die) {
  std::vector<Dwarf_Die> ancestors;
  Dwarf_Die scope;
  if (dwarf_diecu(&die, &scope, nullptr, nullptr) == nullptr) return {};
  while (ancestors.size() < max_dwarf_depth) {
    const auto [entry, is_new] = children_.try_emplace(scope.addr);
    std::vector<Dwarf_Die>& children = entry->second;
    if (is_new) for_each_child(scope, [&](Dwarf_Die child) { children.push_back(child); });
    const auto after = std::ranges::upper_bound(children, die.addr, {}, &Dwarf_Die::addr);
    if (after == children.begin() || after[-1].addr == die.addr) break;
    scope = after[-1];
    ancestors.push_back(scope);
  }
  std::ranges::reverse(ancestors);
  return ancestors;
}

bool DwarfNames::is_wrapper(Dwarf_Die die) {
  // Lambdas and implicit members are artificial too, but lie in a class.
  return has_flag(die, DW_AT_artificial) && ancestors_of(declaration_of(die)).empty();
}

Position DwarfNames::call_of(Dwarf_Die inlined) {
  return position_of(inlined, DW_AT_call_file, DW_AT_call_line, DW_AT_call_column);
}

// dwarf_decl_file() is no help: it takes file 0, which clang uses in DWARF 5, for no file.
Position DwarfNames::position_of(Dwarf_Die die, unsigned file, unsigned line, unsigned column) {
  Dwarf_Attribute attribute;
  Dwarf_Word index = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(&die, file, &attribute), &index) != 0 ||
      dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ==
          nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
    return {};
  }
  const std::string* path = path_of(unit, dwarf_filesrc(files, index, nullptr, nullptr));
  if (path == nullptr) return {};
  return {path, number_of(die, line), number_of(die, column)};
}

const std::string* DwarfNames::path_of(Dwarf_Die unit, const char* name) {
  if (name == nullptr) return nullptr;
  const std::string*& path = path_by_name_[name];
  if (path == nullptr) {
    // libdw has already put the unit's folder in front of some names, even where it is relative.
    const std::string_view folder = text_of(unit, DW_AT_comp_dir);
    const bool is_joined = std::string_view(name).starts_with(fmt::format("{}/", folder));
    const auto whole = std::filesystem::path(is_joined ? "" : folder) / name;
    path = &*paths_.insert(whole.lexically_normal()).first;
  }
  return path;
}

}  // namespace eaves::binary
