// Shortens names and places, and drops first what says least about them. The text is printable, and
// widths are in terminal columns.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace eaves::render {

// Shortens the names of files and modules in "FILE:LINE" and "MODULE+0xOFFSET", and nothing else.
// Each keeps `least_width`, so the result may be wider than `width`.
std::string shorten_places(std::string_view text, std::size_t width, std::size_t least_width = 1);

// Shortens the name of a function or loop. It drops template arguments first, from the innermost
// outwards, then parameters, then the outer scopes, and then the middle.
std::string shorten_name(std::string_view name, std::size_t width, bool is_loop = false);

}  // namespace eaves::render
