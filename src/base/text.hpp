// Reads small texts, such as variables and the files in /proc, and takes them apart.
#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace eaves {

// A variable that is not set counts as empty.
inline std::string_view environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// A file that cannot be read counts as empty.
inline std::string file_text(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

// Each separator ends a piece, so one at the very end is not followed by an empty piece.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const std::size_t size = pieces.emplace_back(text.substr(0, text.find(separator))).size();
    text.remove_prefix(std::min(size + 1, text.size()));
  }
  return pieces;
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

// Whether the byte can be a part of an identifier or a number, in ASCII or UTF-8.
inline bool is_word_character(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_' || c >= 0x80;
}

// Returns nothing unless all of `text` is one number that fits the type.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return {};
  return number;
}

}  // namespace eaves
