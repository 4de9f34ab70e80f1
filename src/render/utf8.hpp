// Makes text from a user's program, which may hold any bytes, fit for a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/utf8.hpp"

namespace eaves::render {

inline constexpr std::string_view ellipsis = "…";

// Valid UTF-8 in which nothing can steer a terminal: control characters are spelled out.
std::string printable(std::string_view text);

// The functions below take printable text, and count terminal columns.
std::size_t width_of(std::string_view text);

// These shorten text to `width`, with "…" for what is cut off its end, its start or its middle.
std::string cut_end(std::string_view text, std::size_t width);
std::string cut_start(std::string_view text, std::size_t width);
std::string cut_middle(std::string_view text, std::size_t width);

// Breaks text into lines, at spaces where possible.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

}  // namespace eaves::render
