#include "views/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace eaves::views {
namespace {

// The least value that three digits round up to 1,000.
constexpr double next_thousand = 999.5;

std::string three_digits(double value) {
  if (value == 0) return "0";
  if (value < 1e-4) return fmt::format("{:.1e}", value);
  if (value >= 1e15) return fmt::format("{:.2e}", value);
  if (value >= next_thousand) return exact(std::llround(value));
  const int magnitude = static_cast<int>(std::floor(std::log10(value * (1000 / next_thousand))));
  return fmt::format("{:.{}f}", value, std::max(0, 2 - magnitude));
}

// `value` is in the first of `units`, each of which is a thousand of the one before.
std::string scaled(double value, std::span<const std::string_view> units) {
  std::size_t step = 0;
  for (; value >= next_thousand && step + 1 < units.size(); ++step) value /= 1000;
  return fmt::format("{} {}", three_digits(value), units[step]);
}

std::string whole_or_three_digits(double value) {
  return value == std::floor(value) ? exact(std::llround(value)) : three_digits(value);
}

std::string percent(double value) {
  if (value == 0 || value == 100) return fmt::format("{:.0f}%", value);
  if (value > 99.9 && value < 100) return "99.9%";
  if (value >= 0.1) return fmt::format("{:.1f}%", value);
  return fmt::format("{:.1g}%", value);
}

}  // namespace

std::string format(double value, Unit unit) {
  static constexpr std::array<std::string_view, 6> counts{"k", "M", "G", "T", "P", "E"};
  static constexpr std::array<std::string_view, 6> bytes{"kB", "MB", "GB", "TB", "PB", "EB"};
  static constexpr std::array<std::string_view, 4> times{"ns", "µs", "ms", "s"};
  if (!std::isfinite(value)) return "-";
  if (value < 0) return "-" + format(-value, unit);
  switch (unit) {
    case Unit::none: return fmt::format("{}", value);
    case Unit::count:
      return value < 1e5 ? whole_or_three_digits(value) : scaled(value / 1e3, counts);
    case Unit::bytes:
      return value < next_thousand ? whole_or_three_digits(value) + " B"
                                   : scaled(value / 1e3, bytes);
    case Unit::seconds: return value == 0 ? "0 s" : scaled(value * 1e9, times);
    case Unit::number: return three_digits(value);
    case Unit::percent: return percent(value);
    case Unit::ratio: return three_digits(value) + "x";
  }
  return {};
}

std::string bytes_text(std::int64_t bytes) {
  return format(static_cast<double>(bytes), Unit::bytes);
}

std::string time_text(std::int64_t ns) { return format(seconds(ns), Unit::seconds); }

std::string exact(std::int64_t count) {
  std::string digits = std::to_string(count);
  const std::size_t sign = count < 0 ? 1 : 0;
  for (std::size_t at = digits.size(); at > sign + 3; at -= 3) digits.insert(at - 3, ",");
  return digits;
}

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", exact(count), one)
                      : fmt::format("{} {}", exact(count), many);
}

std::string percent_of(std::int64_t part, std::int64_t whole) {
  return format(100 * (static_cast<double>(part) / static_cast<double>(whole)), Unit::percent);
}

std::string rank_list(std::span<const std::uint32_t> ranks) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(ranks[first])
                                   : fmt::format("{}-{}", ranks[first], ranks[last]));
  }
  return (ranks.size() == 1 ? "rank " : "ranks ") + join(ranges, ", ");
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string shell_quoted(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("%+,-./:=@_").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);

  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  const bool needs_escapes = std::ranges::any_of(word, is_control);
  std::string quoted = needs_escapes ? "$'" : "'";
  for (const char c : word) {
    if (needs_escapes && (is_control(c) || c == '\'' || c == '\\')) {
      quoted += fmt::format("\\x{:02x}", c);
    } else {
      quoted += c == '\'' ? std::string_view("'\\''") : std::string_view(&c, 1);
    }
  }
  return quoted + '\'';
}

std::string shell_command(std::span<const std::string> words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(shell_quoted(word));
  return join(quoted, " ");
}

}  // namespace eaves::views
