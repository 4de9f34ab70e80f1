#include "collect/source/source_files.hpp"

#include <md5.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/file.hpp"
#include "base/text.hpp"
#include "profile/names.hpp"

namespace eaves::collect {
namespace {

using Text = profile::File::Text;

// Compilers end a line at LF, CRLF or a lone CR.
std::vector<std::string> lines_of(std::span<const std::uint8_t> bytes) {
  std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<std::string> lines;
  while (!text.empty()) {
    const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
    text.remove_prefix(lines.emplace_back(text.begin(), end).size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  }
  return lines;
}

std::string md5_of(std::span<const std::uint8_t> bytes) {
  std::array<char, MD5_DIGEST_STRING_LENGTH> digits{};
  return MD5Data(bytes.data(), bytes.size(), digits.data());
}

}  // namespace

const SourceFile& SourceFiles::of(profile::FileId id) {
  const auto [known, is_new] = files_.try_emplace(id);
  SourceFile& best = known->second;
  if (!is_new) return best;
  for (const std::filesystem::path& place : places_of(profile_.files[id])) {
    if (SourceFile found = read(id, place); found.state > best.state) best = std::move(found);
    if (best.state == Text::found) break;
  }
  return best;
}

// Beneath a folder, the recorded path loses one leading part after another.
std::vector<std::filesystem::path> SourceFiles::places_of(const profile::File& file) const {
  if (folders_.empty()) return {file.path};
  const std::filesystem::path recorded =
      std::filesystem::path(file.path).lexically_normal().relative_path();
  std::vector<std::filesystem::path> places;
  for (auto first = recorded.begin(); first != recorded.end(); ++first) {
    if (*first == "..") continue;  // a normal path has these only at its start
    for (const std::string& folder : folders_) {
      std::filesystem::path& place = places.emplace_back(folder);
      std::for_each(first, recorded.end(), [&](const auto& part) { place /= part; });
    }
  }
  return places;
}

SourceFile SourceFiles::read(profile::FileId id, const std::filesystem::path& place) const {
  const profile::File& file = profile_.files[id];
  const Descriptor descriptor = open_regular_file(place);
  struct stat status {};
  if (!descriptor || fstat(descriptor.get(), &status) != 0) return {};
  const MappedFile contents(descriptor.get());
  if (!file.md5.empty() && md5_of(contents.bytes()) != file.md5) return {Text::changed};

  SourceFile source{Text::found, lines_of(contents.bytes())};
  const bool is_newer = modified_ns(status) > file.built_ns;
  std::error_code ignored;
  if (std::filesystem::equivalent(place, file.path, ignored)) {
    return is_newer && file.built_ns != 0 ? SourceFile{Text::changed} : source;
  }
  // A copy or a checkout is newer than the build whatever it holds, and may be another file of the
  // same name, so its time decides nothing.
  if (!file.md5.empty()) return source;
  if (!has_functions_in_place(id, source.lines)) return {Text::changed};
  if (is_newer) source.state = Text::unchecked;
  return source;
}

// Whether the functions are named on the lines that the debug information gives. A name that the
// text has nowhere may come from a macro or from the compiler, but the text must have some name.
bool SourceFiles::has_functions_in_place(profile::FileId id,
                                         std::span<const std::string> lines) const {
  std::vector<std::string> lower;
  for (const std::string& line : lines) lower.push_back(lower_case(line));
  std::map<std::string, bool> is_in_place;  // by name, for one of the functions that have it
  for (const profile::Function& function : profile_.functions) {
    const auto& [file, line] = function.location;
    if (file != id || line == 0) continue;
    if (line > lower.size()) return false;
    const std::string stem = profile::without_template_arguments(function.name);
    const std::string name = lower_case(stem.substr(stem.rfind(':') + 1));
    // Lambdas, and the bodies of OpenMP regions, have names that the compiler made.
    if (name == "operator()" || name.starts_with('{') || name.starts_with('.')) continue;
    is_in_place[name] |= lower[line - 1].find(name) != std::string::npos;
  }
  bool has_any = is_in_place.empty();
  for (const auto& [name, is_there] : is_in_place) {
    has_any = has_any || is_there;
    const auto names_it = [&name = name](const std::string& line) {
      return line.find(name) != std::string::npos;
    };
    // A Fortran compiler adds a `main` of its own, at some line of the main program.
    if (!is_there && name != "main" && std::ranges::any_of(lower, names_it)) return false;
  }
  return has_any;
}

}  // namespace eaves::collect
