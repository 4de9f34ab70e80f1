#include "binary/dwarf/names.hpp"

#include <dwarf.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "binary/demangle.hpp"
#include "binary/symbol_name.hpp"

namespace eaves::binary {
namespace {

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

  // The symbol of flang's main program lacks the program's name, which only some versions give.
  if (linkage == flang_main_program) linkage = {};
  if (name == flang_main_program) linkage = name;
  if (const std::optional<Dwarf_Die> frame = coroutine_frame_of(die)) {
    const std::optional<Dwarf_Die> coroutine = closures_.coroutine_with(*frame);
    if (const Function* whole = coroutine ? function_of(*coroutine, depth) : nullptr) return *whole;
    linkage = text_of(*frame, DW_AT_name);
    linkage.remove_suffix(coroutine_frame_suffix.size());
  }

  Function function;
  if (const SymbolName symbol = parse_symbol(name); symbol.piece == Piece::outlined) {
    for (Dwarf_Die host : ancestors_of(die)) {
      if (dwarf_tag(&host) != DW_TAG_subprogram) continue;
      if (const Function* named = function_of(host, depth)) return *named;
    }
    function = function_named(symbol.base);
  } else if (is_mangled(linkage)) {
    function = function_named(parse_symbol(linkage).base);
    // Rust's legacy symbols give all closures of a function one name.
    function.is_known_by_line = language_of(die) == DW_LANG_Rust;
  } else if (!name.empty()) {
    // gcc gives no linkage name to what is private to a unit.
    function.name = qualifier_of(declaration_of(die), depth) + std::string(name);
    if (is_cpp(die) && !has_flag(die, DW_AT_external)) {
      function.parameters = parameters_of(die);
      function.is_known_by_line = true;  // -g1 leaves out namespaces, classes and parameters
    }
  }
  function.is_compiled = language_of(die) != DW_LANG_Mips_Assembler;
  function.position = declared_at(die);
  const bool is_bare = function.position.file == nullptr && linkage.empty() &&
                       dwarf_hasattr(&die, DW_AT_inline) != 0 && !has_flag(die, DW_AT_artificial);
  if (is_bare && !bare_names_.insert(function.name).second) ambiguous_names_.insert(function.name);
  if (function.position.file != nullptr && !has_flag(die, DW_AT_external)) {
    function.private_to = *function.position.file;
  }
  return function;
}

// gcc gives a position to the class of a lambda, but not to its members.
Position DwarfNames::declared_at(Dwarf_Die function) {
  const auto of = [&](Dwarf_Die die) {
    return position_of(die, DW_AT_decl_file, DW_AT_decl_line, DW_AT_decl_column);
  };
  const Position own = of(function);
  if (own.file != nullptr || !has_flag(function, DW_AT_artificial)) return own;
  const std::vector<Dwarf_Die> scopes = ancestors_of(declaration_of(function));
  return !scopes.empty() && is_closure(scopes.front()) ? of(scopes.front()) : own;
}

// A lambda is numbered, so that its name stays the same when lines are added above it.
std::string DwarfNames::name_of_class(Dwarf_Die type) {
  if (const std::string_view name = text_of(type, DW_AT_name); !name.empty()) {
    return std::string(name);
  }
  if (!is_closure(type)) return "{unnamed type}";
  Dwarf_Die host = type;
  dwarf_diecu(&type, &host, nullptr, nullptr);
  for (Dwarf_Die scope : ancestors_of(type)) {
    if (dwarf_tag(&scope) == DW_TAG_lexical_block) continue;
    host = scope;
    break;
  }
  return fmt::format("{{lambda#{}}}", closures_.number_of_lambda(type, host));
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
      case DW_TAG_union_type: name = name_of_class(scope); break;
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
  return has_flag(die, DW_AT_artificial) && ancestors_of(declaration_of(die)).empty() &&
         !coroutine_frame_of(die);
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
