#include "collect/excerpts.hpp"

#include <algorithm>
#include <set>
#include <string_view>

#include "base/file.hpp"
#include "base/utf8.hpp"
#include "collect/heat.hpp"

namespace eaves::collect {
namespace {

constexpr double min_share = 0.001;
constexpr std::uint32_t margin_lines = 4;
constexpr std::uint32_t max_function_lines = 300;
constexpr std::size_t max_lines = 20'000;
constexpr std::size_t max_line_bytes = 500;

std::set<profile::Location> choose_lines(const profile::Profile& profile) {
  Heat total;
  std::vector<const profile::Line*> lines;
  Table<std::uint32_t, profile::Function> last_line(profile.functions.size());
  for (const profile::Line& line : profile.lines) {
    if (line.location.line == 0) continue;
    total += line;
    lines.push_back(&line);
    if (line.location.file == profile.functions[line.function].location.file) {
      last_line[line.function] = std::max(last_line[line.function], line.location.line);
    }
  }
  const auto share = [&](const profile::Line* line) { return (Heat() += *line).share_of(total); };
  std::erase_if(lines, [&](const profile::Line* line) { return share(line) < min_share; });
  std::ranges::stable_sort(lines, std::greater(), share);

  std::set<profile::Location> chosen;
  const auto choose = [&](profile::Location first, std::uint32_t last) {
    for (std::uint32_t line = std::max(first.line, margin_lines + 1) - margin_lines;
         line <= last + margin_lines && chosen.size() < max_lines; ++line) {
      chosen.insert({first.file, line});
    }
  };
  std::set<profile::FunctionId> functions;
  for (const profile::Line* line : lines) {
    choose(line->location, line->location.line);
    const profile::Location start = profile.functions[line->function].location;
    const std::uint32_t last = last_line[line->function];
    if (functions.insert(line->function).second && start.line != 0 &&
        last - start.line <= max_function_lines) {
      choose(start, last);
    }
  }
  for (const profile::Loop& loop : profile.loops) {
    if (loop.location.line != 0 && functions.contains(loop.function)) {
      choose(loop.location, loop.location.line);
    }
  }
  for (const profile::Access& access : profile.accesses) {
    if (access.location.line != 0 && chosen.size() < max_lines) chosen.insert(access.location);
  }
  return chosen;
}

// Bytes that are not UTF-8 are taken for Latin-1.
std::string clean(std::string_view line) {
  std::string text;
  while (!line.empty() && text.size() < max_line_bytes) {
    const auto first = static_cast<std::uint8_t>(line.front());
    const bool is_replacement = line.starts_with(replacement_character);
    const Character character = take_character(line);
    const bool is_latin = character.bytes == replacement_character && !is_replacement;
    const char32_t value = is_latin ? first : character.value;
    if ((value < ' ' && value != '\t') || (value >= 0x7f && value < 0xa0)) {
      text += ' ';
    } else if (is_latin) {
      text += {static_cast<char>(0xc0 | first >> 6), static_cast<char>(0x80 | (first & 0x3f))};
    } else {
      text += character.bytes;
    }
  }
  return text;
}

// Compilers end a line at LF, CRLF or a lone CR.
std::string_view take_line(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  return line;
}

}  // namespace

std::vector<profile::Excerpt> read_excerpts(const profile::Profile& profile) {
  const std::set<profile::Location> chosen = choose_lines(profile);
  std::vector<profile::Excerpt> excerpts;
  for (auto wanted = chosen.begin(); wanted != chosen.end();) {
    const profile::FileId file = wanted->file;
    const MappedFile source(open_regular_file(profile.files[file].path).get());
    std::string_view text(reinterpret_cast<const char*>(source.bytes().data()),
                          source.bytes().size());
    if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    std::uint32_t number = 0;
    for (; wanted != chosen.end() && wanted->file == file; ++wanted) {
      std::string_view line;
      for (; number < wanted->line && !text.empty(); ++number) line = take_line(text);
      if (number == wanted->line) excerpts.push_back({*wanted, clean(line)});
    }
  }
  return excerpts;
}

}  // namespace eaves::collect
