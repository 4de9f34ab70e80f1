// Reads the attributes and children of a DWARF entry. What is missing is empty, 0 or false.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace eaves::binary {

// Entries nest no deeper, and refer to each other in no longer chains, unless they are damaged.
inline constexpr int max_dwarf_depth = 256;

template <typename Visit>
void for_each_child(Dwarf_Die parent, Visit visit) {
  Dwarf_Die child;
  if (dwarf_child(&parent, &child) != 0) return;
  do {
    visit(child);
  } while (dwarf_siblingof(&child, &child) == 0);
}

// These three also look in the entry's abstract origin and in its declaration.
std::string_view text_of(Dwarf_Die die, unsigned name);
std::uint32_t number_of(Dwarf_Die die, unsigned name);
bool has_flag(Dwarf_Die die, unsigned name);

// The entry that the attribute `name` refers to.
std::optional<Dwarf_Die> follow(Dwarf_Die die, unsigned name);
// The entry that all copies of a function share.
Dwarf_Die origin_of(Dwarf_Die die);
// The entry that stands inside the function's namespace or class.
Dwarf_Die declaration_of(Dwarf_Die die);

int language_of(Dwarf_Die die);
bool is_cpp(Dwarf_Die die);

}  // namespace eaves::binary
