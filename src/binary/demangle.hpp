// Decodes the names that compilers give to the linker.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace eaves::binary {

inline constexpr std::string_view flang_main_program = "_QQmain";

// Each of these returns nothing unless `symbol` is mangled as that language does it.

// The Itanium C++ ABI. The text has the parameters, and the return type of a template.
std::optional<std::string> demangle_cpp(std::string_view symbol);

// Rust's legacy and v0 schemes. The text has no hash.
std::optional<std::string> demangle_rust(std::string_view symbol);

// gfortran's and flang's procedures and variables, as `module::host::name`.
std::optional<std::string> demangle_fortran(std::string_view symbol);

// The position just after the hash of a legacy Rust symbol, or 0 for any other symbol. Dots before
// that position are part of the name.
std::size_t end_of_rust_hash(std::string_view symbol);

}  // namespace eaves::binary
