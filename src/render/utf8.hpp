// Text from a user's program, which may hold any bytes, made fit for a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/utf8.hpp"

namespace eaves::render {

// Valid UTF-8 in which nothing can steer a terminal: control characters are spelled out.
std::string printable(std::string_view text);

// The functions below take printable text, and count terminal columns.
std::size_t width_of(std::string_view text);

// With "…" for what is cut off the end, or off the start.
std::string cut_end(std::string_view text, std::size_t width);
std::string cut_start(std::string_view text, std::size_t width);

// Broken at spaces where possible.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

// A function's or loop's name. Template arguments go first, the innermost before the others, then
// parameters, then the outer scopes.
std::string shorten_name(std::string_view name, std::size_t width, bool is_loop = false);

}  // namespace eaves::render
