#include "binary/dwarf/closures.hpp"

#include <dwarf.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "binary/symbol_name.hpp"

namespace eaves::binary {
namespace {

void gather_closures(Dwarf_Die scope, std::vector<Dwarf_Die>& closures, int depth) {
  if (depth > max_dwarf_depth) return;
  for_each_child(scope, [&](Dwarf_Die die) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_lexical_block) gather_closures(die, closures, depth + 1);
    if (tag == DW_TAG_structure_type && is_closure(die)) closures.push_back(die);
  });
}

// The type that a variable points to, if it is the frame of a coroutine.
std::optional<Dwarf_Die> frame_behind(Dwarf_Die variable) {
  std::optional<Dwarf_Die> type = follow(variable, DW_AT_type);
  if (type) type = follow(*type, DW_AT_type);
  return type && text_of(*type, DW_AT_name).ends_with(coroutine_frame_suffix) ? type : std::nullopt;
}

}  // namespace

bool is_closure(Dwarf_Die type) {
  if (dwarf_hasattr(&type, DW_AT_name) != 0) return false;
  bool found = false;
  for_each_child(type, [&](Dwarf_Die member) {
    const std::string_view name = text_of(member, DW_AT_name);
    found = found || (has_flag(member, DW_AT_artificial) &&
                      (name == "<lambda>" || name.starts_with("operator()")));
  });
  return found;
}

std::optional<Dwarf_Die> coroutine_frame_of(Dwarf_Die function) {
  std::optional<Dwarf_Die> frame;
  if (!has_flag(function, DW_AT_artificial)) return frame;
  for_each_child(declaration_of(function), [&](Dwarf_Die die) {
    if (!frame && dwarf_tag(&die) == DW_TAG_formal_parameter) frame = frame_behind(die);
  });
  return frame;
}

int Closures::number_of_lambda(Dwarf_Die closure, Dwarf_Die host) {
  if (!numbers_.contains(closure.addr)) {
    std::vector<Dwarf_Die> closures;
    gather_closures(host, closures, 0);
    std::ranges::stable_sort(closures, {}, [](Dwarf_Die die) {
      return std::pair(number_of(die, DW_AT_decl_line), number_of(die, DW_AT_decl_column));
    });
    int number = 0;
    for (const Dwarf_Die& die : closures) numbers_[die.addr] = ++number;
  }
  return numbers_.try_emplace(closure.addr, 1).first->second;
}

std::optional<Dwarf_Die> Closures::coroutine_with(Dwarf_Die frame) {
  Dwarf_Die unit;
  if (dwarf_diecu(&frame, &unit, nullptr, nullptr) != nullptr &&
      searched_units_.insert(unit.addr).second) {
    find_coroutines(unit, unit, 0);
  }
  const auto found = coroutines_.find(frame.addr);
  return found != coroutines_.end() ? std::optional(found->second) : std::nullopt;
}

// `function` is the nearest one at or above `parent`.
void Closures::find_coroutines(Dwarf_Die parent, Dwarf_Die function, int depth) {
  if (depth > max_dwarf_depth) return;
  for_each_child(parent, [&](Dwarf_Die die) {
    const int tag = dwarf_tag(&die);
    if (tag == DW_TAG_variable) {
      const std::optional<Dwarf_Die> frame = frame_behind(die);
      if (frame && !coroutine_frame_of(function)) coroutines_.try_emplace(frame->addr, function);
    } else if (tag != DW_TAG_inlined_subroutine) {
      find_coroutines(die, tag == DW_TAG_subprogram ? die : function, depth + 1);
    }
  });
}

}  // namespace eaves::binary
