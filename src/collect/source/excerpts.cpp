#include "collect/source/excerpts.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "base/utf8.hpp"
#include "collect/source/fortran_loops.hpp"
#include "collect/source/heat.hpp"
#include "collect/source/source_files.hpp"
#include "profile/ownership.hpp"

namespace eaves::collect {
namespace {

constexpr double min_share = 0.001;
constexpr std::uint32_t margin_lines = 4;
constexpr std::uint32_t max_function_lines = 300;
constexpr std::size_t max_lines = 20'000;
constexpr std::size_t max_line_bytes = 500;

using FunctionLine = std::pair<profile::FunctionId, profile::Location>;

// The lines that matter, the hottest first. Inlined library code counts at its own line, and again
// at the user's, together with all else on that line.
std::vector<FunctionLine> hot_lines(const profile::Profile& profile) {
  Heat total;
  std::map<FunctionLine, Heat> heats;
  for (const profile::Line& line : profile.lines) {
    if (line.location.line == 0) continue;
    total += line;
    heats[{line.function, line.location}] += line;
    if (line.user_function) heats[{line.user_function, line.user_location}] += line;
  }
  std::vector<FunctionLine> lines;
  for (const auto& [line, heat] : heats) {
    if (heat.share_of(total) >= min_share) lines.push_back(line);
  }
  std::ranges::stable_sort(lines, std::greater(),
                           [&](const FunctionLine& line) { return heats[line].share_of(total); });
  return lines;
}

// The user's calls that lead to hot code, each with the function that makes it.
std::set<FunctionLine> hot_calls(const profile::Profile& profile) {
  Heat total;
  Table<Heat, profile::Node> heats(profile.nodes.size());
  for (const profile::Tally& tally : profile.tallies) {
    const Heat own{.instructions = tally.instructions, .cpu_ns = tally.cpu_ns};
    heats[tally.node] += own;
    total += own;
  }
  std::set<FunctionLine> calls;
  for (std::size_t index = profile.nodes.size(); index-- > 0;) {
    const profile::Node& node = profile.nodes.at(index);
    if (!node.parent) continue;
    heats[node.parent] += heats.at(index);
    const profile::FunctionId caller = profile.nodes[node.parent].function;
    if (heats.at(index).share_of(total) >= min_share &&
        profile::is_users(profile, caller, node.call_site)) {
      calls.emplace(caller, node.call_site);
    }
  }
  return calls;
}

std::set<profile::Location> choose_lines(const profile::Profile& profile,
                                         std::span<const FunctionLine> lines) {
  Table<std::uint32_t, profile::Function> last_line(profile.functions.size());
  for (const profile::Line& line : profile.lines) {
    if (line.location.file == profile.functions[line.function].location.file) {
      last_line[line.function] = std::max(last_line[line.function], line.location.line);
    }
  }

  std::set<profile::Location> chosen;
  const auto choose = [&](profile::Location first, std::uint32_t last) {
    for (std::uint32_t line = std::max(first.line, margin_lines + 1) - margin_lines;
         line <= last + margin_lines && chosen.size() < max_lines; ++line) {
      chosen.insert({first.file, line});
    }
  };
  std::set<profile::FunctionId> functions;
  const auto choose_with_function = [&](profile::FunctionId function, profile::Location location) {
    choose(location, location.line);
    const profile::Location start = profile.functions[function].location;
    const std::uint32_t last = last_line[function];
    if (functions.insert(function).second && start.line != 0 &&
        last - start.line <= max_function_lines) {
      choose(start, last);
    }
  };
  for (const auto& [function, location] : lines) choose_with_function(function, location);
  for (const profile::Loop& loop : profile.loops) {
    if (loop.location.line != 0 &&
        (functions.contains(loop.function) || loop.library_location.file)) {
      choose(loop.location, loop.location.line);
    }
  }
  for (const profile::Access& access : profile.accesses) {
    if (access.location.line != 0 && chosen.size() < max_lines) chosen.insert(access.location);
  }
  for (const profile::Dependence& dependence : profile.dependences) {
    for (const profile::Location end : {dependence.source.location, dependence.sink.location}) {
      if (end.line != 0 && dependence.role < dependence::Role::induction) choose(end, end.line);
    }
  }
  // A comparison pairs calling contexts by the text of their calls.
  for (const auto& [caller, site] : hot_calls(profile)) choose_with_function(caller, site);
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

}  // namespace

void add_source(profile::Profile& profile, std::span<const std::string> folders) {
  using Text = profile::File::Text;
  SourceFiles sources(profile, folders);
  move_loops_to_do_lines(profile, sources);

  std::set<profile::FileId> with_text;
  for (const profile::Excerpt& excerpt : profile.excerpts) with_text.insert(excerpt.location.file);
  const std::vector<FunctionLine> hot = hot_lines(profile);
  for (const profile::Location location : choose_lines(profile, hot)) {
    if (!location.file || with_text.contains(location.file)) continue;
    const SourceFile& source = sources.of(location.file);
    if (source.state != Text::missing) profile.files[location.file].text = source.state;
    if (location.line <= source.lines.size()) {
      profile.excerpts.push_back({location, clean(source.lines[location.line - 1])});
    }
  }
  for (const auto& [function, location] : hot) {
    if (!profile::is_users(profile, function, location)) continue;
    Text& text = profile.files[location.file].text;
    if (text == Text::unknown && !with_text.contains(location.file)) text = Text::missing;
  }
}

}  // namespace eaves::collect
