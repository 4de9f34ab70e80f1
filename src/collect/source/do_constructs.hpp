// The DO constructs of a Fortran source file, and the OpenMP directives that apply to them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace eaves::collect {

struct DoConstruct {
  std::uint32_t first_line = 0;  // of its directive, or else of the DO
  std::uint32_t do_line = 0;
  std::uint32_t last_line = 0;
  bool is_openmp = false;
  bool is_chunked = false;    // its schedule needs a second machine loop, over the chunks
  bool is_collapsed = false;  // one machine loop serves it and those inside it

  [[nodiscard]] bool holds(std::uint32_t line) const {
    return first_line <= line && line <= last_line;
  }
};

// These two go by the file's extension.
bool is_fortran_source(std::string_view path);
bool has_fixed_form(std::string_view path);

// In the order of their DO lines, so outer ones come first. One that never ends holds no line.
std::vector<DoConstruct> do_constructs(std::span<const std::string> lines, bool is_fixed_form);

}  // namespace eaves::collect
