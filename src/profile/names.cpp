#include "profile/names.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include "base/text.hpp"

namespace eaves::profile {
namespace {

// Rust's `<Type as Trait>::f` and `<Type>::f` become `Type::f`, and Fortran's `module.submodule::f`
// becomes `module::f`.
std::string with_plain_scope(std::string_view name) {
  const std::size_t last = name.rfind(">::");
  if (name.starts_with('<') && last != std::string_view::npos) {
    const std::string_view type = name.substr(1, std::min(name.find(" as "), last) - 1);
    return without_template_arguments(type) + without_template_arguments(name);
  }
  std::string plain(name);
  const std::size_t dot = name.find('.');
  const std::size_t scope_end = name.find("::");
  if (scope_end != std::string_view::npos && dot < scope_end) plain.erase(dot, scope_end - dot);
  return plain;
}

}  // namespace

std::string region_row(std::string_view name) { return std::string("[region ").append(name) + ']'; }

bool is_collective(std::string_view name) {
  constexpr auto stems = std::to_array<std::string_view>(
      {"allgather", "allreduce", "alltoall", "barrier", "bcast", "exscan", "gather", "neighbor_all",
       "reduce", "scan", "scatter"});
  std::string bare(name.substr(name.find('_') + 1));
  if (bare.starts_with('I')) bare.erase(0, 1);
  bare[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(bare[0])));
  return !bare.starts_with("reduce_local") &&
         std::ranges::any_of(stems, [&](std::string_view stem) { return bare.starts_with(stem); });
}

std::string without_template_arguments(std::string_view name) {
  std::string stem;
  int depth = 0;
  for (const char c : name) {
    // Rust writes `f::<T>`.
    if (c == '<' && depth++ == 0 && stem.ends_with("::")) stem.resize(stem.size() - 2);
    if (depth == 0) stem += c;
    if (c == '>' && depth > 0) --depth;
  }
  return stem;
}

bool ends_with_part(std::string_view whole, std::string_view separator, std::string_view part) {
  if (!whole.ends_with(part)) return false;
  whole.remove_suffix(part.size());
  return whole.empty() || whole.ends_with(separator);
}

bool answers_to(std::string_view row, std::string_view typed, Function::Kind kind) {
  if (kind == Function::Kind::region) return row == typed || row == region_row(typed);
  return ends_with_part(row, "::", typed) || ends_with_part(row, ".", typed) ||
         ends_with_part(without_template_arguments(row), "::", typed) ||
         ends_with_part(with_plain_scope(row), "::", typed);
}

std::string place_of(const Table<File>& files, Location location) {
  if (!location.file || location.line == 0) return "";
  const std::string& path = files[location.file].path;
  return path.substr(path.rfind('/') + 1) + ':' + std::to_string(location.line);
}

std::vector<std::string> split_aliases(std::string_view aliases) { return split(aliases, '\n'); }

}  // namespace eaves::profile
